/** A replayed update's exact numbers: the batch's rows, and the parameters of one unit. */

import { h, setText } from "../shared/dom.js";
import { createSelect } from "../shared/fields.js";
import { formatCount, formatFixed, formatSignificant } from "../shared/format.js";
import { createFocus, getParameterValue } from "../shared/network.js";
import { createFocusButton, createGradientText } from "../shared/run-tables.js";
import { createTable } from "../shared/table.js";
import {
  createNote,
  createPredictionCells,
  createTableContent,
  createValueTable,
  getPredictionColumns,
} from "./components.js";
import { formatNumber } from "./format.js";

/** @import {Options} from "../shared/fields.js" */
/** @import {Focus} from "../shared/messages" */
/** @import {Component, Dispatch} from "../shared/types" */
/** @import {Navigation} from "./main.js" */
/** @import {ReplayMetadata, ReplayState, Summary} from "./messages" */
/** @typedef {Component<ReplayState, ReplayMetadata>} ReplayComponent */

/**
 * @param {Summary} summary
 * @param {Dispatch} dispatch
 * @param {Navigation} navigation
 * @returns {ReplayComponent}
 */
export function createBatchRows(summary, dispatch, navigation) {
  const caption = h("p", { class: "caption" });
  const table = createTable("The batch's rows", 64);
  let followedRowNumber = 0;
  const explainButton = h("button", {
    class: "quiet",
    onclick: () => navigation.explainRow(followedRowNumber, false),
  });
  const scalingNote =
    !summary.classNames.length &&
    createNote(
      `The network's output and target are (value − ${formatNumber(summary.targetCenter)}) / ${formatNumber(summary.targetScale)}${summary.hasTrend ? ", less a linear trend in time" : ""}, and its loss is in that unit. Extreme outliers among the targets are clipped.`,
    );
  const element = h("div", { class: "batch" }, caption, table.element, scalingNote, explainButton);

  /**
   * @param {ReplayState} state
   * @param {number} index in the batch
   */
  function createRowHeader({ batch, batchPredictions, followedRow }, index) {
    const text = String(batchPredictions[index].rowNumber);
    if (index >= batch.rowNames.length) return text;
    const attributes = {
      class: "link",
      "data-key": index,
      "aria-label": `Follow row ${text}`,
      onclick: () => dispatch({ type: "FollowRow", row: index }),
    };
    return h("button", attributes, index === followedRow ? h("mark", {}, text) : text);
  }

  return {
    element,
    render(state, { hasSampleWeights }) {
      const { batch, completedPhaseCount, batchPredictions, batchRowLosses } = state;
      element.dataset.completedPhases = String(completedPhaseCount);
      table.element.hidden = explainButton.hidden = !completedPhaseCount;
      if (!completedPhaseCount) return setText(caption, "Step runs Forward on the next batch.");
      const position =
        completedPhaseCount === 4
          ? `From before the update: these numbers made update ${batch.update}.`
          : `The batch for update ${batch.update}.`;
      const listedCount = batchPredictions.length;
      const truncation =
        listedCount < batch.size ? `, of which these are the first ${listedCount}` : "";
      setText(caption, `${position} It has ${formatCount(batch.size, "row")}${truncation}.`);
      followedRowNumber = batchPredictions[state.followedRow].rowNumber;
      setText(explainButton, `See row ${followedRowNumber}'s cells`);

      const hasLosses = completedPhaseCount >= 2;
      const predictionColumns = getPredictionColumns(summary);
      const columns = ["Row", ...predictionColumns, ...(hasLosses ? ["Loss"] : [])];
      const content = createTableContent(columns, batchPredictions, (row, index) => [
        createRowHeader(state, index),
        ...createPredictionCells(row),
        ...(hasLosses ? [formatFixed(batchRowLosses[index])] : []),
      ]);
      const footer = [
        hasSampleWeights ? "Weighted mean" : "Mean",
        ...predictionColumns.map(() => ""),
        formatFixed(batch.loss),
      ];
      table.setContent({ ...content, footer: hasLosses ? footer : undefined });
    },
  };
}

/**
 * Two lists that reach any parameter, however small its cell is in the heatmap.
 * @param {Dispatch} dispatch
 * @returns {ReplayComponent}
 */
export function createFocusPicker(dispatch) {
  let focus = createFocus("unit", 0, 0);
  /** @param {Focus} nextFocus */
  const setFocus = (nextFocus) => dispatch({ type: "SetFocus", focus: (focus = nextFocus) });
  const unitSelect = createSelect("Unit", [], (key) => {
    const [layer, unit] = key.split(".").map(Number);
    setFocus(layer === focus.layer ? { ...focus, unit } : createFocus("weight", layer, unit));
  });
  const sourceSelect = createSelect("From", [], (key) => {
    const isWeight = key !== "bias" && key !== "unit";
    setFocus(
      createFocus(isWeight ? "weight" : key, focus.layer, focus.unit, isWeight ? Number(key) : 0),
    );
  });
  /** @param {string[]} names @param {string} keyPrefix @returns {Options} */
  const getOptions = (names, keyPrefix) => names.map((name, index) => [keyPrefix + index, name]);
  return {
    element: h("div", { class: "picker" }, sourceSelect.element, unitSelect.element),
    render(state, { unitNames }) {
      focus = state.focus.layer < 0 ? createFocus("weight", 0, 0, state.focus.unit) : state.focus;
      unitSelect.setOptions(
        unitNames.slice(1).flatMap((names, layer) => getOptions(names, `${layer}.`)),
      );
      unitSelect.setValue(`${focus.layer}.${focus.unit}`);
      sourceSelect.setOptions([
        ["unit", "(the whole unit)"],
        ["bias", "(its bias)"],
        ...getOptions(unitNames[focus.layer], ""),
      ]);
      sourceSelect.setValue(focus.kind === "weight" ? String(focus.source) : focus.kind);
    },
  };
}

/**
 * One column of the heatmaps, in numbers.
 * @param {Dispatch} dispatch
 * @returns {ReplayComponent}
 */
export function createUnitParameterTable(dispatch) {
  /** @type {ReplayState} */
  let state;
  /** @type {ReplayMetadata} */
  let metadata;

  function getContent() {
    const { focus, parameters, batch, completedPhaseCount } = state;
    const hasGradients = completedPhaseCount >= 3;
    const weights = metadata.unitNames[focus.layer]?.map((_, source) =>
      createFocus("weight", focus.layer, focus.unit, source),
    );
    return createTableContent(
      ["Parameter", "Current", ...(hasGradients ? ["Gradient", "Step"] : [])],
      weights ? [createFocus("bias", focus.layer, focus.unit), ...weights] : [],
      (parameter) => [
        createFocusButton(metadata, parameter, dispatch),
        formatFixed(getParameterValue(parameters, parameter)),
        ...(hasGradients
          ? [
              createGradientText(getParameterValue(batch.gradients, parameter)),
              formatSignificant(getParameterValue(batch.steps, parameter)),
            ]
          : []),
      ],
    );
  }

  const table = createValueTable(
    "The unit's parameters",
    getContent,
    "All parameters of this unit",
  );
  return {
    element: table.element,
    render(nextState, nextMetadata) {
      [state, metadata] = [nextState, nextMetadata];
      table.refreshContent();
    },
  };
}
