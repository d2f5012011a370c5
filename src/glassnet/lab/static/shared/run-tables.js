/** The exact values behind the pictures: parameters, the batch, the history and the rows. */

import { getSignClass } from "./colors.js";
import { h, setText } from "./dom.js";
import { createTable } from "./table.js";
import { formatFixed } from "./format.js";
import { getParameterValue, getFocusKey, getName, getParameterAt } from "./network.js";

/** @import {Focus, RunState, RunMetadata} from "./messages" */
/** @import {Component, Dispatch} from "./types" */
/** @import {NetworkNames} from "./network.js" */

/** A wider network's hidden values are read one unit at a time, in the inspector. */
const MAX_HIDDEN_COLUMNS = 48;

/**
 * The name of a weight, bias or unit, as a button that opens it in the inspector.
 * @param {NetworkNames} metadata
 * @param {Focus} focus
 * @param {Dispatch} dispatch
 * @param {string} [text] a shorter name
 */
export function createFocusButton(metadata, focus, dispatch, text) {
  const onclick = () => dispatch({ type: "SetFocus", focus });
  const name = getName(metadata, focus);
  const attributes = {
    class: "link",
    "data-key": getFocusKey(focus),
    title: text && name,
    onclick,
  };
  return h("button", attributes, text ?? name);
}

/** @param {number} value */
export function createGradientText(value) {
  return h("span", { class: getSignClass(value, true) }, formatFixed(value));
}

/**
 * @param {Dispatch} dispatch
 * @returns {Component}
 */
export function createParameterTable(dispatch) {
  const { element, setContent } = createTable("Model parameters");
  return {
    element,
    render: (state, metadata) =>
      setContent({
        columns: ["Parameter", "Initial", "Current"],
        rowCount: state.parameterCount,
        getRow(index) {
          const focus = getParameterAt(metadata, index);
          const [initial, current] = [
            getParameterValue(metadata.initialParameters, focus),
            getParameterValue(state.parameters, focus),
          ];
          const currentCell = h(current === initial ? "span" : "mark", {}, formatFixed(current));
          return [createFocusButton(metadata, focus, dispatch), formatFixed(initial), currentCell];
        },
      }),
  };
}

/**
 * The batch's arithmetic, as far as its phases have run.
 * @param {Dispatch} dispatch
 * @returns {Component}
 */
export function createBatchTable(dispatch) {
  const caption = h("p", { class: "caption" });
  const rows = createTable("Exact batch arithmetic");
  const gradients = createTable("Mean gradients");
  const element = h("div", { class: "batch" }, caption);
  return {
    element,
    render(state, metadata) {
      const { batch, completedPhaseCount } = state;
      setText(caption, getBatchCaption(state));
      element.dataset.completedPhases = String(completedPhaseCount);
      for (const [minPhaseCount, table] of /** @type {const} */ ([
        [1, rows],
        [3, gradients],
      ])) {
        if (completedPhaseCount < minPhaseCount) table.element.remove();
        else if (!table.element.isConnected) element.append(table.element);
      }
      if (completedPhaseCount >= 1) rows.setContent(getBatchContent(state, metadata));
      if (completedPhaseCount < 3) return;
      const step = metadata.isPlainSgd ? "−rate × gradient" : "Step";
      gradients.setContent({
        columns: ["Parameter", "Mean gradient", step],
        rowCount: state.parameterCount,
        getRow(index) {
          const focus = getParameterAt(metadata, index);
          const gradient = createGradientText(getParameterValue(batch.gradients, focus));
          return [
            createFocusButton(metadata, focus, dispatch),
            gradient,
            formatFixed(getParameterValue(batch.steps, focus)),
          ];
        },
      });
    },
  };
}

/** @param {RunState} state */
function getBatchCaption({ completedPhaseCount, batch }) {
  if (completedPhaseCount === 0) return "Execute Forward to populate a batch trace.";
  const suffix =
    batch.rowNames.length < batch.size ? ` Its first ${batch.rowNames.length} rows.` : "";
  if (completedPhaseCount < 4)
    return `The batch for update ${batch.update}, at the current parameters.${suffix}`;
  return `From before the update: these numbers made update ${batch.update}.${suffix}`;
}

/**
 * @param {RunState} state
 * @param {RunMetadata} metadata
 * @returns {import("./table.js").TableContent}
 */
function getBatchContent({ batch, completedPhaseCount }, metadata) {
  const outputs = metadata.unitNames[metadata.unitNames.length - 1];
  const hidden = metadata.unitNames.slice(1, -1).flat();
  const hasHidden = hidden.length <= MAX_HIDDEN_COLUMNS;
  const isRegression = metadata.activations.at(-1) === "linear";
  /** @param {string} title */
  const getOutputTitles = (title) =>
    outputs.map((name) => (outputs[1] ? `${title} ${name}` : title));
  const columns = [
    "Row",
    ...(hasHidden ? hidden : []),
    ...getOutputTitles("Score"),
    ...getOutputTitles(isRegression ? "Prediction" : "Probability"),
    isRegression ? "Target" : "Label",
    ...(completedPhaseCount >= 2 ? ["Loss"] : []),
  ];
  return {
    columns,
    rowCount: batch.rowNames.length,
    getRow(row) {
      const values = batch.activations.map((layer) => layer[row]);
      const hiddenValues = hasHidden ? values.slice(1, -1).flat() : [];
      const numbers = [...hiddenValues, ...batch.outputScores[row], ...values[values.length - 1]];
      return [
        batch.rowNames[row],
        ...numbers.map((value) => formatFixed(value)),
        formatTarget(metadata, batch.targets[row]),
        ...(completedPhaseCount >= 2 ? [formatFixed(batch.rowLosses[row])] : []),
      ];
    },
    footer:
      completedPhaseCount >= 2
        ? ["Mean", ...columns.slice(2).map(() => ""), formatFixed(batch.loss)]
        : undefined,
  };
}

/**
 * @param {RunMetadata} metadata
 * @param {number[]} target one number for each output unit
 */
export function formatTarget(metadata, target, decimals = 6) {
  if (target.length > 1)
    return metadata.unitNames[metadata.unitNames.length - 1][target.indexOf(1)];
  return metadata.activations.at(-1) === "linear"
    ? formatFixed(target[0], decimals)
    : String(target[0]);
}

/** @returns {Component} */
export function createHistoryTable() {
  const { element, setContent } = createTable("Exact loss history");
  /** @type {unknown[]} */
  let renderedKey = [];
  return {
    element,
    render({ history, updateCount, losses }, metadata) {
      const key = [metadata, updateCount, losses.training];
      if (key.every((value, index) => value === renderedKey[index])) return;
      renderedKey = key;
      setContent({
        columns: ["Update", "Training", "Validation"],
        rowCount: history.updates.filter((update) => update <= updateCount).length,
        getRow: (index) => [
          String(history.updates[index]),
          formatFixed(history.training[index]),
          formatFixed(history.validation[index]),
        ],
      });
    },
  };
}

/** @returns {Component} */
export function createExampleTable() {
  const { element, setContent } = createTable("Exact examples");
  /** @param {number} value */
  const formatShort = (value) => String(Number(formatFixed(value)));
  return {
    element,
    render(_, { examples, unitNames }) {
      if (!examples) return;
      const { axisNames, rowNames, x, y, targets, classNames, trainingRowCount, isStandardized } =
        examples;
      // A table's one input is drawn against the target, which has its own column here.
      const inputs = isStandardized && unitNames[0].length === 1 ? [x] : [x, y];
      const scaled = isStandardized ? " (scaled)" : "";
      const titles = inputs.map((_, axis) => axisNames[axis] + scaled);
      setContent({
        columns: ["Row", ...titles, classNames ? "Label" : `Target${scaled}`, "Split"],
        rowCount: rowNames.length,
        getRow: (index) => [
          rowNames[index],
          ...inputs.map((values) => formatShort(values[index])),
          classNames ? classNames[targets[index]] : formatShort(targets[index]),
          index < trainingRowCount ? "Training" : "Held-out",
        ],
      });
    },
  };
}
