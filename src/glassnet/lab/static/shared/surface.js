/** The decision surface: the network's predictions over the plane, with the rows on them. */

import { getClassColor, getCssColor, createLegendItem } from "./colors.js";
import { resetCanvas, h, observeRestyle, replaceChildren } from "./dom.js";
import { getMaxMagnitude } from "./arrays.js";
import { createSurfaceImage, getPlanePosition, drawImage } from "./heatmaps.js";

/** @import {Examples, RunState, RunMetadata} from "./messages" */
/** @import {Component} from "./types" */

/**
 * The rows on the plane: training rows are discs and held-out rows diamonds.
 * @param {CanvasRenderingContext2D} context
 * @param {number} side
 * @param {Examples} examples
 * @param {number[]} highlightedRows the rows of the batch
 */
function drawRows(context, side, examples, highlightedRows) {
  const { targets, classNames, rowNames, trainingRowCount, isCurve } = examples;
  const isFew = rowNames.length <= 12;
  const radius = isFew ? 7 : rowNames.length > 600 ? 2.2 : trainingRowCount > 100 ? 3 : 4;
  const maxMagnitude = getMaxMagnitude(targets);
  /** @param {number} row */
  const getPixelPosition = (row) => getPlanePosition(examples, row).map((share) => share * side);
  context.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;
  context.textAlign = "center";
  for (let row = rowNames.length - 1; row >= 0; row--) {
    const [left, top] = getPixelPosition(row);
    const target = targets[row];
    // Among many rows, the training rows must stand out.
    const isFaint = row >= trainingRowCount && rowNames.length - trainingRowCount > 40;
    context.globalAlpha = isFaint ? 0.6 : 1;
    context.beginPath();
    if (row < trainingRowCount) context.arc(left, top, radius, 0, 2 * Math.PI);
    else {
      const halfDiagonal = isFaint ? Math.min(radius, 3) : radius * 1.3;
      context.moveTo(left, top - halfDiagonal);
      context.lineTo(left + halfDiagonal, top);
      context.lineTo(left, top + halfDiagonal);
      context.lineTo(left - halfDiagonal, top);
      context.closePath();
    }
    const color = classNames ? getClassColor(target) : target > 0 ? "positive" : "negative";
    context.fillStyle = context.strokeStyle = getCssColor("card");
    context.lineWidth = isFew ? 3 : isFaint ? 0.5 : 1.5;
    context.stroke();
    context.fill();
    context.fillStyle = isCurve
      ? getCssColor(row < trainingRowCount ? "training" : "validation")
      : getCssColor(color, classNames ? 1 : 0.2 + (0.8 * Math.abs(target)) / maxMagnitude);
    context.fill();
    context.fillStyle = getCssColor("ink");
    if (isFew) context.fillText(rowNames[row], left, top + 26);
  }
  context.strokeStyle = getCssColor("ink");
  context.lineWidth = 1.5;
  for (const [left, top] of highlightedRows.map(getPixelPosition)) {
    context.beginPath();
    context.arc(left, top, radius + (isFew ? 4 : 2.5), 0, 2 * Math.PI);
    context.stroke();
  }
}

/**
 * The network's prediction at every point of the plane, under the rows.
 * @returns {Component}
 */
export function createSurface() {
  const [surfaceCanvas, rowCanvas] = [h("canvas"), h("canvas")];
  const label = "Decision surface: the network's answer over the input plane, with the rows on it";
  const square = h(
    "div",
    { class: "square", role: "img", "aria-label": label },
    surfaceCanvas,
    rowCanvas,
  );
  const [xAxis, yAxis] = [h("span", { class: "x-axis" }), h("span", { class: "y-axis" })];
  const legend = h("p", { class: "legend" });
  /** @type {[RunState, RunMetadata] | undefined} */
  let lastArguments;
  /** @type {{examples?: Examples, highlightedRows?: string, outputs?: string}} */
  let rendered = {};

  /** @type {Component["render"]} */
  function render(state, metadata) {
    lastArguments = [state, metadata];
    const [{ heatmaps, batch, completedPhaseCount }, { examples }] = lastArguments;
    if (!heatmaps || !examples) return;
    if (rendered.outputs !== heatmaps.outputs || rendered.examples !== examples) {
      drawImage(surfaceCanvas, createSurfaceImage(heatmaps, examples));
      rendered.outputs = heatmaps.outputs;
    }

    const highlightedRows =
      completedPhaseCount >= 1 && completedPhaseCount <= 3 ? batch.rowIndices : [];
    if (rendered.examples === examples && rendered.highlightedRows === String(highlightedRows))
      return;
    rendered = { ...rendered, examples, highlightedRows: String(highlightedRows) };
    const side = square.clientWidth;
    drawRows(resetCanvas(rowCanvas, side, side), side, examples, highlightedRows);
    [xAxis.textContent, yAxis.textContent] = examples.axisNames;
    replaceChildren(legend, ...createLegendItems(examples));
  }

  observeRestyle(square, () => {
    rendered = {};
    if (lastArguments) render(...lastArguments);
  });
  return { element: h("div", { class: "surface" }, yAxis, square, xAxis, legend), render };
}

/** @param {Examples} examples */
function createLegendItems({ classNames, isCurve, isStandardized }) {
  if (isCurve) {
    return [
      createLegendItem("training", "training"),
      createLegendItem("validation", "held out", "diamond"),
      createLegendItem("ink", "answer", "bar"),
    ];
  }
  const middle = isStandardized ? "mean" : "0";
  const names = (classNames ?? [`below ${middle}`, `above ${middle}`]).slice(0, 8);
  return [
    ...names.map((name, index) =>
      createLegendItem(getClassColor(index), /^\d$/.test(name) ? `label ${name}` : name),
    ),
    createLegendItem("muted", "held out", "diamond"),
  ];
}
