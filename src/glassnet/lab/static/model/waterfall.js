/** A prediction's contributions, as a waterfall from the base value. */

import { getMaxMagnitude } from "../shared/arrays.js";
import { getSignClass } from "../shared/colors.js";
import { h } from "../shared/dom.js";
import { formatCount, formatFixed } from "../shared/format.js";
import { createName } from "./components.js";
import { createFormatter, formatProbability, formatSigned, formatTarget } from "./format.js";

/** @import {Child} from "../shared/dom.js" */
/** @import {Prediction} from "./messages" */

const MAX_STEPS = 10;

/**
 * Return the format for contributions: percentage points, or the target's unit.
 * @param {Prediction} prediction
 * @returns {(contribution: number) => string}
 */
export function createContributionFormatter({ classIndex, contributions }) {
  /** @type {(magnitude: number) => string} */
  const format =
    classIndex === null
      ? createFormatter(getMaxMagnitude(contributions.values), 4)
      : (magnitude) => formatFixed(100 * magnitude, 1);
  return (contribution) => formatSigned(contribution, format);
}

/**
 * Return the CSS class for a contribution's sign. One that is displayed as 0 has none.
 * @param {string} text from `createContributionFormatter`
 */
export function getContributionClass(text) {
  return getSignClass(Number(text.startsWith("+")) - Number(text.startsWith("−")));
}

/**
 * @param {Prediction} prediction
 * @param {{name: string, text: string}[]} cells by feature index
 */
export function createWaterfall(prediction, cells) {
  const { baseValue, values } = prediction.contributions;
  const steps = values
    .map((value, index) => ({ ...cells[index], value }))
    .sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  if (steps.length > MAX_STEPS) {
    const rest = steps.splice(MAX_STEPS - 1);
    const value = rest.reduce((sum, step) => sum + step.value, 0);
    steps.push({ name: formatCount(rest.length, "other column"), text: "", value });
  }
  const totals = [baseValue];
  for (const { value } of steps) totals.push(totals[totals.length - 1] + value);
  const [low, high] = [Math.min(...totals), Math.max(...totals)];

  /**
   * @param {string} className
   * @param {Child[]} label
   * @param {number} start
   * @param {number} end
   * @param {string} text
   */
  function createRow(className, label, start, end, text) {
    const track = h("span", { class: "track" }, h("i"));
    const positions = { start, end, left: Math.min(start, end), right: Math.max(start, end) };
    for (const [name, value] of Object.entries(positions)) {
      track.style.setProperty(
        `--${name}`,
        `${high > low ? (100 * (value - low)) / (high - low) : 50}%`,
      );
    }
    return h("li", { class: className }, h("span", {}, ...label), track, h("span", {}, text));
  }

  const formatTotal = prediction.classIndex === null ? formatTarget : formatProbability;
  const formatContribution = createContributionFormatter(prediction);
  const total = totals[steps.length];
  return h(
    "ol",
    { class: "waterfall", "aria-label": "Contributions" },
    createRow("total", ["Base value"], baseValue, baseValue, formatTotal(baseValue)),
    ...steps.map(({ name, text, value }, index) =>
      createRow(
        getContributionClass(formatContribution(value)),
        [createName(name), text && h("small", {}, ` = ${text}`)],
        totals[index],
        totals[index + 1],
        formatContribution(value),
      ),
    ),
    createRow("total", ["Prediction"], total, total, formatTotal(prediction.value)),
  );
}
