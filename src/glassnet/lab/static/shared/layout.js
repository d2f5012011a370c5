/** The positions of the diagram's units, and the curves between them. */

/** @import {Focus, RunMetadata} from "./messages" */

import { createFocus } from "./network.js";

/** A wider layer shows its first units, and says how many more it has. */
const MAX_UNITS = 32;
/** Up to this many parameters, each one is labeled with its name and value. */
const MAX_LABELED_PARAMETERS = 9;
const CAPTION_HEIGHT = 34;

/**
 * @typedef {object} Layout
 * @property {number} width
 * @property {number} height
 * @property {number} minHeight the height below which labels would collide
 * @property {boolean} isLabeled
 * @property {number} margin the width left of the inputs, for their names
 * @property {{x: number, ys: number[], tileSize: number, spacing: number}[]} columns `tileSize` is a unit's side
 * @property {{x: number, y: number} | null} loss
 */

/**
 * @param {RunMetadata} metadata
 * @param {number} width
 * @param {number} availableHeight
 * @returns {Layout}
 */
export function computeLayout({ unitNames, parameterNames }, width, availableHeight) {
  const counts = unitNames.map((names) => Math.min(names.length, MAX_UNITS));
  const maxCount = Math.max(...counts);
  const parameterCount = counts.slice(1).reduce((sum, size, l) => sum + size * (counts[l] + 1), 0);
  const isLabeled =
    parameterCount <= MAX_LABELED_PARAMETERS &&
    maxCount <= 2 &&
    counts.length <= 3 &&
    counts.at(-1) === 1 &&
    unitNames[0].every((name) => name.length <= 3);
  const hasLoss = isLabeled && width >= (counts.length === 2 ? 400 : parameterNames ? 600 : 540);
  const footerHeight = unitNames.some((names) => names.length > MAX_UNITS) ? 22 : 4;
  // Labels that don't fit side by side need more height.
  const isCrossed = isLabeled && counts.length === 3 && counts[1] === 2;
  const minHeight = isCrossed
    ? hasLoss
      ? 370
      : 540
    : CAPTION_HEIGHT + maxCount * 26 + footerHeight;
  const height = Math.max(availableHeight, minHeight);
  const innerHeight = height - CAPTION_HEIGHT - footerHeight;

  /** @param {string[]} names */
  const getNameWidth = (names) =>
    Math.min(width / 5, 10 + 7 * Math.max(...names.map((n) => n.length)));
  const margin = isLabeled ? 0 : Math.max(getNameWidth(unitNames[0]), 26);
  const innerWidth =
    width - margin - (isLabeled ? 0 : getNameWidth(unitNames[unitNames.length - 1]));
  const maxTileSize = isLabeled ? (hasLoss ? 64 : 44) : 52;
  const tileSizes = counts.map((count) =>
    Math.floor(
      Math.min(maxTileSize, (innerHeight / count) * 0.8, (innerWidth / counts.length) * 0.5),
    ),
  );
  const inset = isLabeled
    ? hasLoss
      ? 42
      : 34
    : Math.max(tileSizes[0], tileSizes[tileSizes.length - 1]) / 2 + 2;
  const right = margin + innerWidth - inset - (hasLoss ? 106 : 0);
  const middle = CAPTION_HEIGHT + innerHeight / 2;
  // Labeled edges need the most width where they cross, before the hidden layer.
  const columnFractions =
    isLabeled && counts.length === 3 ? [0, hasLoss && parameterNames ? 0.56 : 0.52, 1] : null;

  const columns = counts.map((count, index) => {
    const tileSize = tileSizes[index];
    const spacing = isLabeled
      ? Math.min(innerHeight - tileSize - (hasLoss ? 86 : 100), hasLoss ? 240 : 400)
      : Math.min(innerHeight / count, tileSize * 1.9);
    const fraction = columnFractions?.[index] ?? index / (counts.length - 1);
    return {
      x: Math.round(margin + inset + (right - margin - inset) * fraction),
      tileSize,
      spacing,
      ys: Array.from({ length: count }, (_, unit) => middle + (unit - (count - 1) / 2) * spacing),
    };
  });
  const loss = hasLoss ? { x: width - 39, y: middle } : null;
  return { width, height, minHeight, isLabeled, margin, columns, loss };
}

/**
 * The endpoints of a weight's edge: x and y where it leaves, x and y where it arrives.
 * @param {Layout} layout
 * @param {{layer: number, unit: number, source: number}} weight
 */
export function getEndpoints({ columns }, { layer, unit, source }) {
  const [from, to] = [columns[layer], columns[layer + 1]];
  return [from.x + from.tileSize / 2, from.ys[source], to.x - to.tileSize / 2, to.ys[unit]];
}

/**
 * The point a fraction `t` along an edge. It is the Bézier curve with handles a third of the way in.
 * @param {number[]} endpoints
 * @param {number} t
 */
export function getPointOnEdge([x0, y0, x1, y1], t) {
  return [x0 + (x1 - x0) * t, y0 + (y1 - y0) * t * t * (3 - 2 * t)];
}

/**
 * Every weight that has an edge.
 * @param {Layout} layout
 */
export function listEdges({ columns }) {
  return columns
    .slice(1)
    .flatMap(({ ys }, layer) =>
      ys.flatMap((_, unit) =>
        columns[layer].ys.map((_, i) => createFocus("weight", layer, unit, i)),
      ),
    );
}

/**
 * The weight whose edge passes nearest a point, if any is within 10 pixels.
 * @param {Layout} layout
 * @param {Focus[]} edges
 * @param {number} x
 * @param {number} y
 */
export function findNearestEdge(layout, edges, x, y) {
  let [nearest, minDistance] = [/** @type {Focus | null} */ (null), 10];
  for (const edge of edges) {
    const endpoints = getEndpoints(layout, edge);
    const t = (x - endpoints[0]) / (endpoints[2] - endpoints[0]);
    const distance = t >= 0 && t <= 1 ? Math.abs(getPointOnEdge(endpoints, t)[1] - y) : Infinity;
    if (distance < minDistance) [nearest, minDistance] = [edge, distance];
  }
  return nearest;
}
