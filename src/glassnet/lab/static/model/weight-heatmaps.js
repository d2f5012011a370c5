/** A replayed network's weights, gradients or steps, as one heatmap for each layer. */

import { h, range, replaceChildren, setText } from "../shared/dom.js";
import { createRadioGroup } from "../shared/fields.js";
import { formatSignificant } from "../shared/format.js";
import { createFocus, getName } from "../shared/network.js";
import { createNote } from "./components.js";
import { formatNumber } from "./format.js";
import { createHeatmap, createSignLegend, decodeHeatmap, quantizeValues } from "./heatmap.js";

/** @import {Component, Dispatch} from "../shared/types" */
/** @import {ReplayMetadata, ReplayState} from "./messages" */
/** @typedef {"weightHeatmaps" | "gradientHeatmaps" | "stepHeatmaps"} Quantity */

/** @type {[Quantity, string][]} */
const QUANTITIES = [
  ["weightHeatmaps", "Weights"],
  ["gradientHeatmaps", "Gradients"],
  ["stepHeatmaps", "Steps"],
];
/** The `completedPhaseCount` after Forward, and after Backward. */
const [AFTER_FORWARD, AFTER_BACKWARD] = [1, 3];

/**
 * @param {Dispatch} dispatch
 * @returns {Component<ReplayState, ReplayMetadata>}
 */
export function createWeightHeatmaps(dispatch) {
  const [figureList, legend, guide] = [
    h("div", { class: "weight-heatmaps" }),
    h("div"),
    createNote(),
  ];
  /** @type {ReplayState} */
  let state;
  /** @type {ReplayMetadata} */
  let metadata;
  /** @type {Quantity} */
  let quantity = "weightHeatmaps";
  /** @type {ReturnType<typeof createLayerFigure>[]} */
  let figures = [];
  const quantityChoice = createRadioGroup("Heatmaps", QUANTITIES, (value) => {
    quantity = /** @type {Quantity} */ (value);
    renderFigures();
  });

  /**
   * The followed row's activations or deltas.
   * @param {number} layer
   * @param {boolean} isDelta
   */
  function createUnitStrip(layer, isDelta) {
    const symbol = isDelta ? "δ" : "a";
    const isComputed = () =>
      state.completedPhaseCount >= (isDelta ? AFTER_BACKWARD : AFTER_FORWARD);
    const getValues = () =>
      (isDelta ? state.batch.deltas[layer] : state.batch.activations[layer + 1])[state.followedRow];
    const heatmap = createHeatmap(
      `${isDelta ? "Deltas" : "Activations"} of layer ${layer + 1}`,
      (_, unit) => dispatch({ type: "SetFocus", focus: createFocus("unit", layer, unit) }),
      (_, unit) =>
        metadata.unitNames[layer + 1][unit] +
        (isComputed() ? `: ${symbol} = ${formatSignificant(getValues()[unit])}` : ""),
    );
    function render() {
      const { focus } = state;
      const selected = focus.kind !== "weight" && focus.layer === layer ? [0, focus.unit] : null;
      const values = getValues().map((value) => (isComputed() ? value : 0));
      heatmap.setCells(quantizeValues(values), { selected, isGradient: isDelta });
    }
    return {
      element: h("div", { class: "strip" }, h("span", {}, symbol), heatmap.element),
      render,
    };
  }

  /** @param {number} layer */
  function createLayerFigure(layer) {
    const caption = h("figcaption");
    const heatmap = createHeatmap(
      `Weights of layer ${layer + 1}`,
      (source, unit) =>
        dispatch({ type: "SetFocus", focus: createFocus("weight", layer, unit, source) }),
      (source, unit) => getName(metadata, createFocus("weight", layer, unit, source)),
    );
    const strips = [createUnitStrip(layer, false), createUnitStrip(layer, true)];
    const element = h("figure", {}, caption, heatmap.element, ...strips.map((s) => s.element));
    function render() {
      const [{ focus }, { unitNames }] = [state, metadata];
      const matrix = state[quantity][layer];
      const matrixShape = [unitNames[layer].length, unitNames[layer + 1].length];
      const selected =
        focus.kind === "weight" && focus.layer === layer ? [focus.source, focus.unit] : null;
      const isGradient = quantity === "gradientHeatmaps";
      heatmap.setCells(decodeHeatmap(matrix), { selected, matrixShape, isGradient });
      replaceChildren(
        caption,
        h("b", {}, unitNames[layer + 2] ? `Layer ${layer + 1}` : "Output"),
        h("span", {}, matrixShape.join(" × ")),
        h("span", {}, `≤ ${formatNumber(matrix.maxMagnitude, 2)}`),
      );
      element.style.flexGrow = String(Math.sqrt(matrixShape[1]));
      for (const strip of strips) strip.render();
    }
    return { element, render };
  }

  function renderFigures() {
    if (figures.length !== metadata.activations.length) {
      figures = range(metadata.activations.length).map(createLayerFigure);
      replaceChildren(figureList, ...figures.map(({ element }) => element));
    }
    quantityChoice.setValue(quantity);
    for (const radio of quantityChoice.element.querySelectorAll("input")) {
      radio.disabled = state[/** @type {Quantity} */ (radio.value)].length === 0;
    }
    replaceChildren(legend, createSignLegend(quantity === "gradientHeatmaps"));
    setText(
      guide,
      `Each line is an input and each column a unit; ≤ is the largest magnitude. Below are row ${state.batch.rowNames[state.followedRow]}'s activations a and deltas δ. Select any cell.`,
    );
    for (const figure of figures) figure.render();
  }

  const toolbar = h("div", { class: "toolbar" }, quantityChoice.element, legend);
  return {
    element: h("div", { class: "stack" }, toolbar, figureList, guide),
    render(nextState, nextMetadata) {
      const phaseCount = nextState.completedPhaseCount;
      // Each phase opens on the quantity that it has just computed.
      if (phaseCount !== state?.completedPhaseCount) {
        [quantity] = QUANTITIES[Math.max(0, phaseCount - AFTER_BACKWARD + 1)];
      }
      [state, metadata] = [nextState, nextMetadata];
      renderFigures();
    },
  };
}
