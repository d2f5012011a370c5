/** The diagram's canvas: an edge for each weight, and the animated dots on them. */

import { getCssColor, getSignClass } from "./colors.js";
import { resetCanvas, h } from "./dom.js";
import { getPointOnEdge, getEndpoints } from "./layout.js";
import { getMaxMagnitude } from "./arrays.js";
import { getParameterValue } from "./network.js";

/** @import {Layout} from "./layout.js" */
/** @import {Focus, RunState} from "./messages" */

/** Edges are quantized to this many widths, so that thousands take only a few strokes. */
const LEVEL_COUNT = 12;
/** Above this edge count, weak edges are grey: in colour they would be indistinguishable. */
const DENSE_EDGE_THRESHOLD = 400;

/**
 * @param {Path2D} path
 * @param {number[]} endpoints
 */
function addCurve(path, [x0, y0, x1, y1]) {
  const third = (x1 - x0) / 3;
  path.moveTo(x0, y0);
  path.bezierCurveTo(x0 + third, y0, x1 - third, y1, x1, y1);
  return path;
}

/** @type {WeakMap<Layout, HTMLCanvasElement>} */
const backgroundCache = new WeakMap();

/**
 * Return a canvas with every edge in grey. It is slow to draw, so it is cached by layout.
 * @param {Layout} layout
 * @param {Focus[]} edges
 */
function getBackgroundEdges(layout, edges) {
  const canvas = backgroundCache.get(layout) ?? h("canvas");
  if (backgroundCache.has(layout)) return canvas;
  backgroundCache.set(layout, canvas);
  const context = resetCanvas(canvas, layout.width, layout.height);
  context.strokeStyle = getCssColor("zero", 0.025);
  context.stroke(
    edges.reduce((path, edge) => addCurve(path, getEndpoints(layout, edge)), new Path2D()),
  );
  return canvas;
}

/**
 * Weights keep a fixed scale while they are small, so that they are seen to grow.
 * @param {number[]} values
 * @param {boolean} areGradients
 */
function createMagnitudeScale(values, areGradients) {
  const maxMagnitude = Math.max(getMaxMagnitude(values), areGradients ? 1e-12 : 1.2);
  return (/** @type {number} */ value) => Math.abs(value) / maxMagnitude;
}

/**
 * From 0 at twice the mean magnitude to 1 at eight times.
 * @param {number[]} values
 */
function createOutlierScale(values) {
  const mean = values.reduce((sum, value) => sum + Math.abs(value), 0) / values.length;
  return (/** @type {number} */ value) => Math.min(Math.max(Math.abs(value) / mean - 2, 0) / 6, 1);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Layout} layout
 * @param {Focus[]} edges
 * @param {RunState} state
 * @param {boolean} showsGradients
 */
export function drawEdges(canvas, layout, edges, state, showsGradients) {
  const context = resetCanvas(canvas, layout.width, layout.height);
  const layers = showsGradients ? state.batch.gradients : state.parameters;
  const values = edges.map((edge) => getParameterValue(layers, edge));
  const isDense = edges.length > DENSE_EDGE_THRESHOLD;
  const getStrength = isDense
    ? createOutlierScale(values)
    : createMagnitudeScale(values, showsGradients);
  const maxWidth = layout.isLabeled ? 7 : isDense ? 2 : edges.length > 60 ? 3.5 : 5;

  if (isDense)
    context.drawImage(getBackgroundEdges(layout, edges), 0, 0, layout.width, layout.height);

  const { focus } = state;
  if (focus.kind === "weight" && getEndpoints(layout, focus).every(Number.isFinite)) {
    Object.assign(context, { strokeStyle: getCssColor("focus", 0.4), lineWidth: maxWidth * 2 + 2 });
    context.stroke(addCurve(new Path2D(), getEndpoints(layout, focus)));
  }
  if (layout.isLabeled && state.completedPhaseCount >= 3 && focus.layer >= 0) {
    // The path by which the gradient reached the inspected unit.
    Object.assign(context, {
      strokeStyle: getCssColor("focus", 0.25),
      lineWidth: maxWidth * 2 + 2,
    });
    for (const edge of edges.filter(
      (e) => e.layer === focus.layer + 1 && e.source === focus.unit,
    )) {
      context.stroke(addCurve(new Path2D(), getEndpoints(layout, edge)));
    }
  }

  /** @type {Map<number, Path2D>} keyed by the signed level */
  const paths = new Map();
  values.forEach((value, index) => {
    const level = Math.sign(value) * Math.ceil(getStrength(value) * LEVEL_COUNT) || 0;
    if (isDense && !level) return;
    paths.set(
      level,
      addCurve(paths.get(level) ?? new Path2D(), getEndpoints(layout, edges[index])),
    );
  });
  for (const [level, path] of [...paths].sort(([a], [b]) => Math.abs(a) - Math.abs(b))) {
    const strength = Math.abs(level) / LEVEL_COUNT;
    const minOpacity = layout.isLabeled ? 0.6 : 0.25;
    const opacity = minOpacity + (0.95 - minOpacity) * strength;
    context.strokeStyle = getCssColor(getSignClass(level, showsGradients), opacity);
    context.lineWidth = Math.max(1, maxWidth * strength);
    context.setLineDash(level ? [] : [4, 4]);
    context.stroke(path);
  }

  if (!layout.loss) return;
  const output = layout.columns[layout.columns.length - 1];
  context.setLineDash([]);
  Object.assign(context, { strokeStyle: getCssColor("zero", 0.6), lineWidth: 1.5 });
  context.stroke(addCurve(new Path2D(), [output.x, output.ys[0], layout.loss.x, layout.loss.y]));
}

/**
 * How long the dots take to cross one layer, in milliseconds.
 * @param {Layout} layout
 */
export function getLayerDuration({ columns }) {
  return Math.min(520, 1300 / (columns.length - 1));
}

/**
 * Animate the followed row's activations forward, or its deltas backward, one layer at a time. A
 * zero gets no dot, which shows that an inactive unit passes nothing on. Returns a stop function.
 * @param {HTMLCanvasElement} canvas
 * @param {Layout} layout
 * @param {Focus[]} edges
 * @param {RunState} state
 */
export function animateFlow(
  canvas,
  layout,
  edges,
  { batch, followedRow: row, completedPhaseCount },
) {
  const isBackward = completedPhaseCount === 3;
  const layers = layout.columns.length - 1;
  /** @param {Focus} edge */
  const getFlowValue = ({ layer, unit, source }) =>
    isBackward ? batch.deltas[layer][row][unit] : batch.activations[layer][row][source];
  const start = performance.now();
  let frameRequest = requestAnimationFrame(drawFrame);

  function drawFrame() {
    const context = resetCanvas(canvas, layout.width, layout.height);
    const progress = (performance.now() - start) / getLayerDuration(layout);
    if (progress >= layers) return;
    const layer = isBackward ? layers - 1 - Math.floor(progress) : Math.floor(progress);
    const activeEdges = edges.filter((edge) => edge.layer === layer && getFlowValue(edge));
    const maxMagnitude = getMaxMagnitude(activeEdges.map(getFlowValue));
    const radius = layout.isLabeled ? 8 : activeEdges.length > 100 ? 2 : 4;
    const t = isBackward ? 1 - (progress % 1) : progress % 1;
    Object.assign(context, { strokeStyle: getCssColor("card"), lineWidth: radius / 2 });
    for (const edge of activeEdges) {
      const [x, y] = getPointOnEdge(getEndpoints(layout, edge), t);
      context.beginPath();
      context.arc(
        x,
        y,
        radius * (0.5 + Math.abs(getFlowValue(edge)) / maxMagnitude / 2),
        0,
        2 * Math.PI,
      );
      context.fillStyle = getCssColor(getSignClass(getFlowValue(edge), isBackward));
      context.stroke();
      context.fill();
    }
    frameRequest = requestAnimationFrame(drawFrame);
  }

  return () => {
    cancelAnimationFrame(frameRequest);
    resetCanvas(canvas, layout.width, layout.height);
  };
}
