/** Many numbers as coloured cells, which can be selected by pointer or arrow keys. */

import { decodeBase64, getMaxMagnitude } from "../shared/arrays.js";
import { createLegendItem, getRgb, getSignClass } from "../shared/colors.js";
import { h, observeRestyle, resetCanvas } from "../shared/dom.js";

/** @import {MatrixHeatmap} from "./messages" */
/**
 * @typedef {object} Cells
 * @property {[rowCount: number, columnCount: number]} shape
 * @property {ArrayLike<number>} levels up to ±MAX_LEVEL, in row-major order; the last row may be short
 * @property {boolean} [isSpaced] whether there are gaps between the cells
 */

const MAX_LEVEL = 127;
/** @type {Record<string, number[]>} */
const ARROW_OFFSETS = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
};

/**
 * @param {MatrixHeatmap} heatmap
 * @returns {Cells}
 */
export function decodeHeatmap({ shape, levels }) {
  return { shape, levels: new Int8Array(decodeBase64(levels)) };
}

/**
 * Lay out a list in rows of `columnCount` cells, on the square-root scale of `MatrixHeatmap`.
 * @param {number[]} values
 * @returns {Cells}
 */
export function quantizeValues(
  values,
  columnCount = values.length,
  maxMagnitude = getMaxMagnitude(values),
) {
  const levels = values.map(
    (value) => MAX_LEVEL * Math.sign(value) * Math.sqrt(Math.abs(value) / (maxMagnitude || 1)),
  );
  return { shape: [Math.ceil(values.length / columnCount), columnCount], levels };
}

export function createHeatmapImage() {
  const canvas = h("canvas");
  const element = h("span", { class: "heatmap-image" }, canvas);
  /** @type {Cells | undefined} */
  let cells;
  let showsGradients = false;

  function drawCells() {
    if (!cells) return;
    const { shape, levels, isSpaced } = cells;
    const [height, width] = shape;
    const background = getRgb("well");
    const [positive, negative] = [1, -1].map((sign) => getRgb(getSignClass(sign, showsGradients)));
    const image = new ImageData(width, height);
    for (let cell = 0; cell < levels.length; cell++) {
      const color = levels[cell] > 0 ? positive : negative;
      const intensity = Math.abs(levels[cell]) / MAX_LEVEL;
      for (let channel = 0; channel < 3; channel++) {
        image.data[4 * cell + channel] =
          background[channel] + intensity * (color[channel] - background[channel]);
      }
      image.data[4 * cell + 3] = 255;
    }
    if (isSpaced) drawSpacedCells(canvas, image, element.clientWidth / width);
    else Object.assign(canvas, { width, height }).getContext("2d")?.putImageData(image, 0, 0);
    element.style.setProperty("--aspect-ratio", `${width} / ${height}`);
  }

  observeRestyle(element, drawCells);
  return {
    element,
    /** @param {Cells} nextCells */
    setCells(nextCells, isGradient = false) {
      [cells, showsGradients] = [nextCells, isGradient];
      drawCells();
    },
  };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {ImageData} image one pixel for each cell
 * @param {number} size of a cell, in CSS pixels
 */
function drawSpacedCells(canvas, { width, height, data }, size) {
  const context = resetCanvas(canvas, width * size, height * size);
  for (let cell = 0; cell < width * height && data[4 * cell + 3]; cell++) {
    const [x, y] = [(cell % width) * size, Math.floor(cell / width) * size];
    context.fillStyle = `rgb(${data.slice(4 * cell, 4 * cell + 3).join(" ")})`;
    context.beginPath();
    context.roundRect(x + 1, y + 1, size - 2, size - 2, size / 7);
    context.fill();
  }
}

/**
 * @param {string} label
 * @param {(row: number, column: number) => unknown} onSelect
 * @param {(row: number, column: number) => string} getTooltip
 */
export function createHeatmap(label, onSelect, getTooltip) {
  const image = createHeatmapImage();
  const marker = h("span", { class: "marker" });
  let shape = [1, 1];
  let position = [0, 0];

  /** @param {number[]} indices */
  function clampPosition(indices) {
    const clamped = indices.map((index, axis) =>
      Math.max(0, Math.min(Math.floor(index), shape[axis] - 1)),
    );
    return /** @type {[number, number]} */ (clamped);
  }

  /** @param {MouseEvent} event */
  function getPointerPosition({ clientX, clientY }) {
    const { left, top, width, height } = element.getBoundingClientRect();
    return clampPosition([
      ((clientY - top) / height) * shape[0],
      ((clientX - left) / width) * shape[1],
    ]);
  }

  /** @param {KeyboardEvent} event */
  function handleKey(event) {
    const offset = ARROW_OFFSETS[event.key];
    if (!offset) return;
    event.preventDefault();
    // Without a selection, the first key selects the initial cell.
    if (!marker.hidden)
      position = clampPosition(position.map((index, axis) => index + offset[axis]));
    onSelect(...clampPosition(position));
  }

  /** @type {HTMLDivElement} */
  const element = h(
    "div",
    {
      class: "heatmap",
      role: "application",
      tabindex: 0,
      "aria-label": `${label}. Arrow keys select a cell.`,
      onclick: (event) => onSelect(...getPointerPosition(event)),
      onmousemove: (event) => (element.title = getTooltip(...getPointerPosition(event))),
      onkeydown: handleKey,
    },
    image.element,
    marker,
  );

  return {
    element,
    /**
     * @param {Cells} cells
     * @param {object} options
     * @param {number[] | null} options.selected a row and a column
     * @param {number[]} [options.matrixShape] if a cell stands for several entries
     * @param {boolean} [options.isGradient]
     */
    setCells(cells, { selected, matrixShape = cells.shape, isGradient = false }) {
      image.setCells(cells, isGradient);
      [shape, position] = [matrixShape, selected ?? position];
      marker.hidden = !selected;
      const [top, left] = position.map((index, axis) => `${(100 * (index + 0.5)) / shape[axis]}%`);
      const [height, width] = shape.map((count) => `${100 / count}%`);
      Object.assign(marker.style, { top, left, height, width });
    },
  };
}

/** @param {boolean} isGradient */
export function createSignLegend(isGradient) {
  return h(
    "p",
    { class: "legend" },
    createLegendItem(getSignClass(-1, isGradient), "below 0"),
    createLegendItem(getSignClass(1, isGradient), "above 0"),
  );
}
