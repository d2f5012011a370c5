/** Draws a two-class decision surface with its data points, in the lab's colours. */

import { getClassColor, getCssColor, getRgb } from "#lab/shared/colors.js";

/** The opacity of a class's colour where its probability is 1. */
const MAX_OPACITY = 0.5;

/**
 * @param {HTMLCanvasElement} canvas square
 * @param {ArrayLike<number> | undefined} probabilities of class 1, on a square grid, top row first
 * @param {{points: [number, number][], labels: number[]}} rows coordinates are from -1 to 1
 * @param {number} pointRadius as a fraction of the canvas's width
 */
export function drawSurface(canvas, probabilities, { points, labels }, pointRadius) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const { width } = canvas;
  context.clearRect(0, 0, width, width);
  if (probabilities) {
    context.imageSmoothingQuality = "high";
    context.drawImage(createHeatmap(probabilities), 0, 0, width, width);
  }
  context.strokeStyle = getCssColor("card");
  context.lineWidth = 0.6 * width * pointRadius;
  const circles = points.map(([x, y]) => {
    const circle = new Path2D();
    circle.arc(((1 + x) * width) / 2, ((1 - y) * width) / 2, width * pointRadius, 0, 2 * Math.PI);
    return circle;
  });
  // All outlines come first, so that none hides a neighbouring point.
  for (const circle of circles) context.stroke(circle);
  circles.forEach((circle, index) => {
    context.fillStyle = getCssColor(getClassColor(labels[index]));
    context.fill(circle);
  });
}

/** @param {ArrayLike<number>} probabilities */
function createHeatmap(probabilities) {
  const size = Math.sqrt(probabilities.length);
  const image = new ImageData(size, size);
  const colors = [0, 1].map((label) => getRgb(getClassColor(label)));
  for (let index = 0; index < probabilities.length; index++) {
    const probability = probabilities[index];
    const alpha = 255 * MAX_OPACITY * Math.abs(2 * probability - 1);
    image.data.set([...colors[Number(probability >= 0.5)], alpha], 4 * index);
  }
  const heatmap = new OffscreenCanvas(size, size);
  heatmap.getContext("2d")?.putImageData(image, 0, 0);
  return heatmap;
}
