/** The response's grids as images: a unit's heatmap, and the decision surface. */

import { getClassColor, getRgb } from "./colors.js";
import { range } from "./dom.js";
import { decodeBase64 } from "./arrays.js";

/** @import {Examples, Heatmaps} from "./messages" */

const INT16_MAX = 32767;
/** The surface is painted this many pixels wide, between the grid's points. */
const SURFACE_SIZE = 240;

/**
 * One grid for each unit, from -INT16_MAX to INT16_MAX.
 * @param {string} base64
 * @param {number} size
 */
export function decodeGrids(base64, size) {
  const values = new Int16Array(decodeBase64(base64));
  const area = size * size;
  return range(values.length / area).map((unit) => values.subarray(unit * area, (unit + 1) * area));
}

/**
 * @param {Uint8ClampedArray} pixels
 * @param {number} index
 * @param {number[]} color
 * @param {number} opacity 0 to 1
 */
function setPixel(pixels, index, color, opacity) {
  pixels[4 * index] = color[0];
  pixels[4 * index + 1] = color[1];
  pixels[4 * index + 2] = color[2];
  pixels[4 * index + 3] = 255 * opacity;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {ImageData} image
 */
export function drawImage(canvas, image) {
  if (canvas.width !== image.width) canvas.width = canvas.height = image.width;
  // A canvas in main memory is painted with the page; hundreds of layers would slow each frame.
  canvas.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
}

/**
 * A unit's activation over the plane, coloured by its sign.
 * @param {Int16Array} grid
 */
export function createUnitImage(grid) {
  const size = Math.sqrt(grid.length);
  const image = new ImageData(size, size);
  const [pixels, positive, negative] = [image.data, getRgb("positive"), getRgb("negative")];
  for (let index = 0; index < grid.length; index++) {
    const value = grid[index];
    setPixel(pixels, index, value > 0 ? positive : negative, (0.9 * Math.abs(value)) / INT16_MAX);
  }
  return image;
}

/**
 * @param {Int16Array} grid
 * @param {number} size
 * @param {number} headroom
 */
function upsampleGrid(grid, size, headroom) {
  const upsampled = new Float32Array(SURFACE_SIZE * SURFACE_SIZE);
  const ratio = (size - 1) / SURFACE_SIZE;
  for (let row = 0; row < SURFACE_SIZE; row++) {
    const y = (row + 0.5) * ratio;
    const yFraction = y % 1;
    for (let column = 0; column < SURFACE_SIZE; column++) {
      const x = (column + 0.5) * ratio;
      const xFraction = x - (x | 0);
      const corner = (y | 0) * size + (x | 0);
      const upper = grid[corner] + xFraction * (grid[corner + 1] - grid[corner]);
      const lower =
        grid[corner + size] + xFraction * (grid[corner + size + 1] - grid[corner + size]);
      upsampled[row * SURFACE_SIZE + column] =
        (upper + yFraction * (lower - upper)) * (headroom / INT16_MAX);
    }
  }
  return upsampled;
}

/** @param {number} strength 1 or more is the full colour */
function getOpacity(strength) {
  return 0.5 * Math.sqrt(Math.min(strength, 1));
}

/**
 * One output: its sign and strength, with a line where it crosses zero.
 * @param {Float32Array} values
 * @param {{hasBoundary: boolean, isShaded: boolean}} style
 */
function createSignedImage(values, { hasBoundary, isShaded }) {
  const image = new ImageData(SURFACE_SIZE, SURFACE_SIZE);
  const [pixels, positive, negative, ink] = [
    image.data,
    getRgb("positive"),
    getRgb("negative"),
    getRgb("ink"),
  ];
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    const column = index % SURFACE_SIZE;
    const left = column > 1 ? values[index - 2] : value;
    const right = column < SURFACE_SIZE - 2 ? values[index + 2] : value;
    const above = index < 2 * SURFACE_SIZE ? value : values[index - 2 * SURFACE_SIZE];
    const below =
      index + 2 * SURFACE_SIZE < values.length ? values[index + 2 * SURFACE_SIZE] : value;
    const [color, fillOpacity] = [
      value > 0 ? positive : negative,
      isShaded ? getOpacity(Math.abs(value)) : 0,
    ];
    // A flat stretch at exactly zero has no line: that takes both signs.
    if (hasBoundary && (left * right < 0 || above * below < 0)) {
      const pixelsFromZero = (4 * Math.abs(value)) / Math.hypot(right - left, below - above);
      const lineOpacity = (isShaded ? 0.7 : 1) * Math.max(0, 1 - pixelsFromZero / 1.3);
      const opacity = lineOpacity + fillOpacity * (1 - lineOpacity);
      const mixed = color.map(
        (level, channel) => level + ((ink[channel] - level) * lineOpacity) / opacity,
      );
      setPixel(pixels, index, mixed, opacity);
    } else setPixel(pixels, index, color, fillOpacity);
  }
  return image;
}

/**
 * Many outputs: the likeliest class, paler where the runner-up is close.
 * @param {Float32Array[]} classes
 */
function createClassImage(classes) {
  const image = new ImageData(SURFACE_SIZE, SURFACE_SIZE);
  const [pixels, colors] = [image.data, classes.map((_, index) => getRgb(getClassColor(index)))];
  for (let index = 0; index < SURFACE_SIZE * SURFACE_SIZE; index++) {
    let [best, first, second] = [0, -Infinity, -Infinity];
    for (let classIndex = 0; classIndex < classes.length; classIndex++) {
      const value = classes[classIndex][index];
      second = Math.max(second, Math.min(first, value));
      if (value > first) best = classIndex;
      first = Math.max(first, value);
    }
    setPixel(pixels, index, colors[best], getOpacity(first - second));
  }
  return image;
}

/**
 * @param {Heatmaps} heatmaps
 * @param {Examples} examples
 */
export function createSurfaceImage(
  { outputs, outputSize: size, headroom },
  { classNames, isCurve },
) {
  const upsampled = decodeGrids(outputs, size).map((grid) => upsampleGrid(grid, size, headroom));
  const style = { hasBoundary: !!(classNames || isCurve), isShaded: !isCurve };
  return upsampled[1] ? createClassImage(upsampled) : createSignedImage(upsampled[0], style);
}

/**
 * Return a row's position from the plane's left and top, clamped to the range 0 to 1.
 * @param {Examples} examples
 * @param {number} row
 */
export function getPlanePosition({ x, y, center, extent }, row) {
  const offsets = [x[row] - center, center - y[row]];
  return offsets.map((offset) => Math.min(Math.max(0.5 + offset / extent / 2, 0), 1));
}
