/** The diagram's buttons and labels: a tile for each unit and, in a tiny network, for each parameter. */

import { getSignClass } from "./colors.js";
import { h, replaceChildren, setText } from "./dom.js";
import { getLayerDuration } from "./edges.js";
import { getPointOnEdge, getEndpoints } from "./layout.js";
import { decodeGrids, getPlanePosition, drawImage, createUnitImage } from "./heatmaps.js";
import { formatTarget } from "./run-tables.js";
import { formatFixed, formatSignificant, shortenNames } from "./format.js";
import {
  ACTIVATION_NAMES,
  getParameterValue,
  getFocusKey,
  getName,
  createFocus,
  getRole,
} from "./network.js";

/** @import {Layout} from "./layout.js" */
/** @import {Focus, RunState, RunMetadata} from "./messages" */
/** @typedef {{elements: HTMLElement[], render?: (state: RunState, grid?: Int16Array[][]) => void}} DiagramNode */

const CHARACTER_WIDTH = 7; // pixels

/**
 * @template {HTMLElement} E
 * @param {E} element
 * @param {number} x
 * @param {number} y
 */
function positionElement(element, x, y) {
  Object.assign(element.style, { left: `${x}px`, top: `${y}px` });
  return element;
}

/**
 * The elements over the canvas, and a function that renders them from a state.
 * @param {RunMetadata} metadata
 * @param {Layout} layout
 * @param {Focus[]} edges
 */
export function createNodes(metadata, layout, edges) {
  const units = layout.columns.flatMap(({ ys }, column) =>
    ys.map((_, unit) => createFocus("unit", column - 1, unit)),
  );
  const biases = units
    .filter(({ layer }) => layer >= 0)
    .map((u) => createFocus("bias", u.layer, u.unit));
  const shortNames = layout.columns.map(({ x, ys, tileSize }, column) => {
    const width = (column ? layout.width - x : x) - tileSize / 2 - 5;
    return shortenNames(metadata.unitNames[column].slice(0, ys.length), width / CHARACTER_WIDTH);
  });
  const nodes = [
    ...layout.columns.map((_, column) => createCaptions(metadata, layout, column)),
    ...units.map((unit) =>
      createUnitNode(metadata, layout, unit, shortNames[unit.layer + 1][unit.unit]),
    ),
    ...(layout.isLabeled
      ? [...edges, ...biases].map((focus) => createParameterNode(metadata, layout, focus))
      : []),
    ...(layout.isLabeled ? [createLossNode(metadata, layout)] : []),
  ];
  return {
    elements: nodes.flatMap((node) => node.elements),
    /** @param {RunState} state */
    render(state) {
      const { heatmaps } = state;
      const layers = heatmaps?.units.map((layer) => decodeGrids(layer, heatmaps.unitSize));
      for (const node of nodes) node.render?.(state, layers);
    },
  };
}

/**
 * @param {RunMetadata} metadata
 * @param {Layout} layout
 * @param {number} column
 * @returns {DiagramNode}
 */
function createCaptions(metadata, { columns, height }, column) {
  const { x, ys } = columns[column];
  const omittedCount = metadata.unitNames[column].length - ys.length;
  const isWide = columns[1].x - columns[0].x > 125;
  const kind = ACTIVATION_NAMES[metadata.activations[column - 1]];
  const isOutput = column === columns.length - 1;
  const title = column === 0 ? "Inputs" : isOutput ? "Output" : isWide ? "Hidden" : `h${column}`;
  const text = isWide && column > 0 && !isOutput ? `${title} · ${kind}` : title;
  const elements = [positionElement(h("span", { class: "column-title" }, text), x, 10)];
  if (omittedCount)
    elements.push(
      positionElement(h("span", { class: "column-title" }, `+${omittedCount}`), x, height - 10),
    );
  return { elements };
}

/**
 * @param {RunMetadata} metadata
 * @param {Layout} layout
 * @param {Focus} focus
 * @param {string} shortName for the label beside an input or an output
 * @returns {DiagramNode}
 */
function createUnitNode(metadata, layout, focus, shortName) {
  const { layer, unit } = focus;
  const { columns, isLabeled } = layout;
  const { x, ys, tileSize, spacing } = columns[layer + 1];
  const y = ys[unit];
  const name = getName(metadata, focus);
  const [canvas, marker, bias] = [h("canvas"), h("i", { class: "marker" }), h("i")];
  const label = `${name}, ${getRole(metadata, focus)}`;
  const button = positionElement(
    h("button", { class: "unit", "data-key": getFocusKey(focus), "aria-label": label }),
    x,
    y,
  );
  button.append(canvas, marker, bias);
  button.style.width = button.style.height = `${tileSize}px`;
  const valueLabels = positionElement(
    h("div", { class: "unit-values" }),
    x,
    y + tileSize / 2 + (isLabeled ? 5 : 1),
  );
  const duration = getLayerDuration(layout);
  valueLabels.style.setProperty("--forward", `${(layer + 1) * duration}ms`);
  valueLabels.style.setProperty("--backward", `${(columns.length - 2 - layer) * duration}ms`);
  const isOutput = layer === columns.length - 2;
  /** @type {HTMLElement[]} */
  const elements = [button, valueLabels];
  if (!isLabeled && (layer < 0 || isOutput)) {
    const className = `unit-name ${isOutput ? "after" : "before"}`;
    const nameLabel = h("span", { class: className, title: name }, shortName);
    elements.push(positionElement(nameLabel, x + (isOutput ? 1 : -1) * (tileSize / 2 + 5), y));
  }
  const fitsValues = spacing - tileSize >= 17 && columns[1].x - columns[0].x >= 56;

  return {
    elements,
    render(state, layers) {
      const { batch, followedRow: row, completedPhaseCount } = state;
      const isFollowing = completedPhaseCount >= 1 && completedPhaseCount <= 3;
      const value = batch.activations[layer + 1][row][unit];
      const delta = completedPhaseCount === 3 && layer >= 0 ? batch.deltas[layer][row][unit] : null;
      const grid = layers?.[layer + 1][unit];
      // Without heatmaps, the whole tile takes the followed row's value.
      const image = createUnitImage(
        grid ?? Int16Array.of(isFollowing ? Math.tanh(value) * 32767 : 0),
      );
      drawImage(canvas, image);
      button.classList.toggle(
        "dead",
        state.deadUnits.some(([l, u]) => l === layer && u === unit),
      );
      if (layer >= 0 && !isLabeled) {
        bias.className = `bias ${getSignClass(state.parameters[layer].biases[unit])}`;
      }

      const { examples } = metadata;
      marker.hidden = !(isFollowing && examples);
      if (examples && isFollowing) {
        [marker.style.left, marker.style.top] = getPlanePosition(
          examples,
          batch.rowIndices[row],
        ).map((fraction) => `${100 * fraction}%`);
      }

      if (isLabeled) {
        const valueLabel =
          isFollowing && h("span", { class: "value" }, ` = ${formatFixed(value, 3)}`);
        replaceChildren(
          valueLabels,
          h("span", {}, h("b", {}, name), valueLabel),
          createDeltaLabel(delta, "δ = "),
        );
      } else if (isFollowing && fitsValues) {
        replaceChildren(
          valueLabels,
          createDeltaLabel(delta, "δ ") || h("span", { class: "value" }, formatFixed(value, 2)),
        );
      } else if (valueLabels.firstChild) replaceChildren(valueLabels);
    },
  };
}

/**
 * @param {number | null} delta
 * @param {string} prefix
 */
function createDeltaLabel(delta, prefix) {
  if (delta === null) return null;
  return h("span", { class: `delta ${getSignClass(delta, true)}` }, prefix + formatFixed(delta, 3));
}

/**
 * A parameter's name and value, then its gradient or how far it has just moved.
 * @param {RunMetadata} metadata
 * @param {Layout} layout
 * @param {Focus} focus
 * @returns {DiagramNode}
 */
function createParameterNode(metadata, layout, focus) {
  const { x, ys, tileSize } = layout.columns[focus.layer + 1];
  const endpoints = getEndpoints(layout, focus);
  const [crossing, straight, merging] = layout.loss ? [0.33, 0.55, 0.52] : [0.37, 0.5, 0.5];
  const fraction = ys.length === 1 ? merging : endpoints[1] === endpoints[3] ? straight : crossing;
  const [left, top] =
    focus.kind === "bias"
      ? [x, ys[focus.unit] - tileSize / 2 - 4]
      : getPointOnEdge(endpoints, fraction);
  const attributes = {
    class: `chip ${focus.kind}`,
    "data-key": getFocusKey(focus),
    title: getRole(metadata, focus),
  };
  const button = positionElement(h("button", attributes), left, top);
  const name = metadata.parameterNames ? getName(metadata, focus) : focus.kind[0];
  const [value, note] = [h("span"), h("small")];
  button.append(h("span", { class: "main" }, h("b", {}, name), value), note);
  return {
    elements: [button],
    render({ parameters, batch, completedPhaseCount }) {
      const [gradient, step] = [
        getParameterValue(batch.gradients, focus),
        getParameterValue(batch.steps, focus),
      ];
      setText(value, formatFixed(getParameterValue(parameters, focus), 3));
      value.className = getSignClass(getParameterValue(parameters, focus));
      const format = Math.abs(step) < 0.0005 ? formatSignificant : formatFixed;
      const moved = step ? `${step > 0 ? "▲" : "▼"} ${format(Math.abs(step), 3)}` : "same";
      setText(
        note,
        completedPhaseCount === 3
          ? `∇ ${formatFixed(gradient, 3)}`
          : completedPhaseCount === 4
            ? moved
            : "",
      );
      note.className =
        completedPhaseCount === 3
          ? getSignClass(gradient, true)
          : step && completedPhaseCount === 4
            ? "moved"
            : "zero";
    },
  };
}

/**
 * @param {RunMetadata} metadata
 * @param {Layout} layout
 * @returns {DiagramNode}
 */
function createLossNode(metadata, { loss, columns }) {
  const output = columns[columns.length - 1];
  const [x, y] = loss ? [loss.x, loss.y] : [output.x, output.ys[0] + output.tileSize / 2 + 72];
  const [rowLabel, value, label] = [h("span"), h("b"), h("span")];
  const box = positionElement(h("div", { class: "loss-node" }, rowLabel, value, label), x, y);
  return {
    elements: loss
      ? [box, positionElement(h("span", { class: "column-title" }, "Loss"), x, 10)]
      : [box],
    render({ batch, followedRow: row, completedPhaseCount }) {
      const isKnown = completedPhaseCount === 2 || completedPhaseCount === 3;
      box.classList.toggle("known", isKnown);
      setText(rowLabel, completedPhaseCount % 4 ? `${batch.rowNames[row]} loss` : "loss");
      setText(value, isKnown ? formatFixed(batch.rowLosses[row], 3) : "?");
      setText(
        label,
        completedPhaseCount % 4 ? `y = ${formatTarget(metadata, batch.targets[row], 2)}` : "",
      );
    },
  };
}
