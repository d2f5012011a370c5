/** The one chart: two axes, with line series, custom marks, and a cursor that can be dragged. */

import { h, observeRestyle, range, replaceChildren, svg } from "./dom.js";

/**
 * @typedef {object} Series
 * @property {number[]} x
 * @property {number[]} y
 * @property {string} className "training" or "validation", perhaps with "faded"
 *
 * @typedef {object} Axis
 * @property {string} [title]
 * @property {number[]} [values] values that it must cover, besides those of the series
 * @property {(value: number) => string} [format] formats a tick
 * @property {boolean} [isCount] it starts at 0, and its ticks are integers
 * @property {boolean} [allowsLog] it is logarithmic if positive values span a factor above 100
 *
 * @typedef {(x: number, y: number) => {cx: number, cy: number}} Projection to pixels
 *
 * @typedef {object} Plot
 * @property {Axis} [x]
 * @property {Axis} [y]
 * @property {Series[]} [series]
 * @property {(project: Projection) => SVGElement[]} [createMarks]
 * @property {number} [cursor] an x at which to draw a vertical line
 * @property {string} [emptyText] shown if the y axis has no values
 *
 * @typedef {object} Scale
 * @property {(value: number) => number} getFraction from 0 to 1 along the axis
 * @property {{value: number, text: string}[]} ticks
 * @property {boolean} isLog
 */

const COMPACT_FORMAT = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 4,
});
const CHARACTER_WIDTH = 7.2; // pixels
const MIN_LABEL_LENGTH = 5; // characters of margin, so that a growing plot doesn't shift
const MAX_POINTS_WITH_MARKERS = 24;

/**
 * @param {object} options
 * @param {string} options.label its accessible name
 * @param {number} options.height
 * @param {{label: string, onInput: (x: number) => unknown}} [options.scrubber] makes the chart a
 *   slider over the integers of x
 * @param {Plot} [initialPlot]
 */
export function createChart({ label, height, scrubber }, initialPlot = {}) {
  const image = svg("svg", { role: "img", "aria-label": label, height });
  /** @type {HTMLInputElement} */
  const slider = h("input", {
    type: "range",
    min: 0,
    "aria-label": scrubber?.label,
    oninput: () => scrubber?.onInput(slider.valueAsNumber),
  });
  const element = h("div", { class: "chart" }, image, scrubber && slider);
  let plot = initialPlot;
  let width = 0;

  function drawPlot() {
    const { x = {}, y = {}, series = [], cursor } = plot;
    const lastX = Math.max(cursor ?? 0, ...series.map((line) => line.x.at(-1) ?? 0));
    slider.max = String(lastX);
    slider.disabled = lastX === 0;

    const xValues = [...series.flatMap((line) => line.x), ...(x.values ?? []), cursor ?? NaN];
    const yValues = [...series.flatMap((line) => line.y), ...(y.values ?? [])];
    const isEmpty = !yValues.some(Number.isFinite);
    const yScale = createScale(y, yValues, Math.max(height / 45, 4));
    const labelLength = Math.max(getLabelLength(yScale), x.isCount ? MIN_LABEL_LENGTH : 1);
    const left = 10 + CHARACTER_WIDTH * labelLength + (y.title ? 20 : 0);
    const [right, top, bottom] = [width - 14, 10, height - (x.title ? 38 : 22)];
    if (right <= left) return;
    const tickSpacing = 14 + CHARACTER_WIDTH * getLabelLength(createScale(x, xValues, 4));
    const xScale = createScale(
      x,
      xValues,
      Math.max(2, (right - left) / Math.max(1.5 * tickSpacing, 70)),
    );
    /** @type {Projection} */
    const project = (xValue, yValue) => ({
      cx: left + xScale.getFraction(xValue) * (right - left),
      cy: bottom - yScale.getFraction(yValue) * (bottom - top),
    });
    const [centerX, centerY] = [(left + right) / 2, (top + bottom) / 2];
    const cursorX = project(cursor ?? 0, 1).cx;

    image.setAttribute("viewBox", `0 0 ${width} ${height}`);
    replaceChildren(
      image,
      ...yScale.ticks.flatMap(({ value, text }) => {
        const { cy } = project(0, value);
        const gridLine = svg("path", { class: "grid", d: `M${left} ${cy}H${right}` });
        return [gridLine, !isEmpty && createText(left - 7, cy + 4, "end", text)];
      }),
      svg("path", { class: "grid", d: `M${left} ${top}V${bottom}H${right}`, fill: "none" }),
      ...xScale.ticks.map(({ value, text }) => {
        const cx = Math.min(project(value, 1).cx, width - (CHARACTER_WIDTH * text.length) / 2);
        return createText(cx, bottom + 17, "middle", text);
      }),
      x.title ? createText(centerX, height - 4, "middle", x.title) : null,
      y.title
        ? svg("g", { transform: "rotate(-90)" }, createText(-centerY, 12, "middle", y.title))
        : null,
      yScale.isLog && createText(0, height - 4, "start", "log scale"),
      isEmpty && createText(centerX, centerY - 8, "middle", plot.emptyText ?? ""),
      cursor !== undefined &&
        lastX > 0 &&
        svg(
          "g",
          { class: "cursor" },
          svg("path", { d: `M${cursorX} ${top}V${bottom}` }),
          svg("circle", { cx: cursorX, cy: bottom, r: 5 }),
        ),
      ...series.map((line) => createSeries(line, project)),
      ...(plot.createMarks?.(project) ?? []),
    );
    const sliderWidth = project(lastX, 1).cx - left;
    slider.style.cssText = `left:${left}px;width:${sliderWidth}px;height:${bottom + 12}px`;
  }

  observeRestyle(element, () => {
    width = element.clientWidth;
    drawPlot();
  });
  return {
    element,
    /**
     * @param {Plot} nextPlot
     * @param {boolean} movesSlider false while the user's drag is still being applied
     */
    setPlot(nextPlot, movesSlider = true) {
      plot = nextPlot;
      drawPlot();
      if (movesSlider) slider.value = String(plot.cursor ?? 0);
    },
  };
}

/**
 * A line through the points whose y is finite.
 * @param {Projection} project
 * @param {number[]} x
 * @param {number[]} y
 */
export function createPolyline(project, x, y, className = "") {
  const points = projectPoints(project, x, y).map(
    ({ cx, cy }) => `${cx.toFixed(1)},${cy.toFixed(1)}`,
  );
  return svg("polyline", { class: className, points: points.join(" ") });
}

/**
 * @param {Projection} project
 * @param {number[]} x
 * @param {number[]} y
 */
function projectPoints(project, x, y) {
  return x.flatMap((value, index) => (Number.isFinite(y[index]) ? [project(value, y[index])] : []));
}

/**
 * @param {Series} series
 * @param {Projection} project
 */
function createSeries({ x, y, className }, project) {
  const first = y.length > MAX_POINTS_WITH_MARKERS ? -1 : 0;
  const markers = projectPoints(project, x.slice(first), y.slice(first));
  return svg(
    "g",
    { class: `series ${className}` },
    createPolyline(project, x, y),
    ...markers.map((center) => svg("circle", { ...center, r: 3 })),
  );
}

/**
 * @param {number} x
 * @param {number} y
 * @param {string} anchor
 * @param {string} text
 */
function createText(x, y, anchor, text) {
  return svg("text", { x, y, "text-anchor": anchor }, text);
}

/** @param {Scale} scale */
function getLabelLength({ ticks }) {
  return Math.max(1, ...ticks.map(({ text }) => text.length));
}

/** @param {number} value */
export function formatTick(value) {
  const magnitude = Math.abs(value);
  if (magnitude >= 1e9 || (magnitude > 0 && magnitude < 1e-3)) {
    return Number(value.toPrecision(4)).toExponential().replace("+", "");
  }
  return COMPACT_FORMAT.format(value);
}

/**
 * Return about `count` round numbers from `low` to `high`, and at least two if possible.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 * @returns {number[]}
 */
function computeTicks(low, high, count, minStep = 0) {
  const roughStep = Math.max((high - low) / count, minStep);
  const power = 10 ** Math.floor(Math.log10(roughStep));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= roughStep) ?? 10);
  const first = Math.ceil(low / step);
  const ticks = range(Math.floor(high / step) - first + 1).map((i) => (first + i) * step || 0);
  return ticks.length > 1 || count > 16 ? ticks : computeTicks(low, high, 2 * count, minStep);
}

/**
 * @param {Axis} axis
 * @param {number[]} values
 * @param {number} tickCount
 * @returns {Scale}
 */
function createScale({ format, isCount, allowsLog }, values, tickCount) {
  const finite = values.filter(Number.isFinite);
  const minimum = isCount || !finite.length ? 0 : finite.reduce((a, b) => Math.min(a, b));
  const maximum = finite.length ? finite.reduce((a, b) => Math.max(a, b)) : 1;
  const isLog = !!allowsLog && minimum > 0 && maximum / minimum > 100;
  const transform = isLog ? Math.log10 : Number;
  const span = transform(maximum) - transform(minimum);
  // A span within rounding error of 0 must look flat.
  const padding =
    span > 1e-9 * Math.abs(transform(maximum)) ? 0.04 * span : 0.04 * (Math.abs(maximum) || 1);
  const low = isCount ? 0 : transform(minimum) - padding;
  const high = isCount ? maximum || 1 : transform(maximum) + padding;
  // The compact format would give 2001 and 2002, or 10,000 and 10,001, the same text.
  const isNarrow = !isLog && high - low < 0.1 * Math.abs(high);
  const formatValue = format ?? (isNarrow ? (v) => String(Number(v.toPrecision(12))) : formatTick);
  return {
    isLog,
    getFraction: (value) => (transform(value) - low) / (high - low),
    ticks: computeTicks(low, high, tickCount, isLog || isCount ? 1 : 0)
      .map((tick) => (isLog ? 10 ** tick : tick))
      .map((value) => ({ value, text: formatValue(value) })),
  };
}
