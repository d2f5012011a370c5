/** The batch's loss as one parameter varies: the curve whose slope is the gradient. */

import { getSignClass } from "./colors.js";
import { h, svg } from "./dom.js";
import { formatFixed } from "./format.js";
import { getSymbol } from "./network.js";

/** @import {InspectorContext} from "./types" */

/**
 * Loss draws the curve, Backward adds its tangent, and Update moves the dot.
 * @param {InspectorContext} context
 */
export function createLossCurve({ state, metadata, inspection: { parameter } }) {
  const { completedPhaseCount, focus } = state;
  if (!parameter?.lossCurve || completedPhaseCount < 2) return null;
  const { before, after, step, gradient } = parameter;
  const { parameterValues, losses, lossAfterStep } = parameter.lossCurve;
  if (![...losses, lossAfterStep, gradient].every(Number.isFinite)) return null;
  const [first, last] = [parameterValues[0], parameterValues[parameterValues.length - 1]];
  const lossBefore = losses[losses.length >> 1];
  const [low, high] = [Math.min(...losses, lossAfterStep), Math.max(...losses, lossAfterStep)];
  // A nearly constant loss must look flat.
  const span = Math.max(high - low, high / 10) || 1;
  /** @param {number} value */
  const xScale = (value) => (100 * (value - first)) / (last - first);
  /** @param {number} loss */
  const yScale = (loss) => 52 - (68 * (loss - (low + high) / 2)) / span;
  /** @param {number} value @param {number} loss @param {string} className */
  const createDot = (value, loss, className) =>
    svg("circle", { class: className, cx: `${xScale(value)}%`, cy: `${yScale(loss)}%`, r: 4.5 });

  const points = parameterValues
    .map((value, i) => `${xScale(value)},${yScale(losses[i])}`)
    .join(" ");
  const rise = gradient * (last - first) * 0.3;
  const [signClass, hasGradient] = [getSignClass(gradient, true), completedPhaseCount >= 3];
  const tangent = `M20 ${yScale(lossBefore - rise)}L80 ${yScale(lossBefore + rise)}`;
  const curve = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    svg("polygon", { points: `0,100 ${points} 100,100` }),
    svg("polyline", { points }),
    hasGradient && svg("path", { class: signClass, d: tangent }),
  );
  const arrow = { x: "50%", y: `${yScale(lossBefore)}%`, dx: step > 0 ? 10 : -10, dy: -9 };
  const name = getSymbol(metadata, focus);
  const label = `The batch's loss as ${name} varies: ${formatFixed(lossBefore)} before the step, ${formatFixed(lossAfterStep)} after it`;
  const gradientText = `∇ ${formatFixed(gradient, Math.abs(gradient) < 0.01 ? 6 : 3)}`;
  const isApplied = completedPhaseCount === 4;
  return h(
    "div",
    { class: "loss-curve", role: "img", "aria-label": label, title: label },
    h(
      "p",
      {},
      h("span", {}, "batch loss"),
      hasGradient && h("b", { class: signClass }, gradientText),
    ),
    svg(
      "svg",
      {},
      curve,
      hasGradient && step !== 0 && svg("text", arrow, step > 0 ? "→" : "←"),
      createDot(before, lossBefore, isApplied ? "past" : "present"),
      isApplied && createDot(after, lossAfterStep, "present"),
    ),
    h(
      "p",
      {},
      h("span", {}, formatFixed(first, 1)),
      h("b", {}, name),
      h("span", {}, formatFixed(last, 1)),
    ),
  );
}
