/** The style sheet's colours, for drawing on a canvas and for legends. */

import { h } from "./dom.js";

/** @typedef {[number, number, number]} Rgb */

/** @type {Map<string, Rgb>} */
const rgbCache = new Map();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => rgbCache.clear());

/**
 * @param {string} name a custom property that holds #rrggbb, without its dashes
 * @returns {Rgb}
 */
export function getRgb(name) {
  let color = rgbCache.get(name);
  if (!color) {
    const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    color = /** @type {Rgb} */ (
      [1, 3, 5].map((offset) => parseInt(hex.slice(offset, offset + 2), 16))
    );
    rgbCache.set(name, color);
  }
  return color;
}

/** @param {string} name */
export function getCssColor(name, opacity = 1) {
  return `rgb(${getRgb(name).join(" ")} / ${opacity})`;
}

/**
 * The name of the colour, and of the CSS class, for a number's sign.
 * @param {number} value
 */
export function getSignClass(value, isGradient = false) {
  if (!value) return "zero";
  return `${isGradient ? "gradient-" : ""}${value > 0 ? "positive" : "negative"}`;
}

const CLASS_COLORS = [
  "negative",
  "positive",
  ...[3, 4, 5, 6, 7, 8].map((number) => `class-${number}`),
];

/**
 * The name of a class's colour. Of two classes, the second is the one with a positive score.
 * @param {number} index
 */
export function getClassColor(index) {
  return CLASS_COLORS[index % CLASS_COLORS.length];
}

/**
 * One entry of a legend.
 * @param {string} color
 * @param {string} text
 */
export function createLegendItem(color, text, marker = "disc") {
  const swatch = h("i", { class: marker });
  swatch.style.color = `var(--${color})`;
  return h("span", {}, swatch, text);
}
