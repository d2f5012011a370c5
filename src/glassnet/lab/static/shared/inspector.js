/** One weight, bias or unit: its formulas with the run's numbers in them, phase by phase. */

import {
  createBackwardFormula,
  createBackwardOutline,
  createUpdateFormula,
  createUpdateOutline,
} from "./backward-formulas.js";
import { getSignClass } from "./colors.js";
import { h, replaceChildren } from "./dom.js";
import { createNumberField } from "./fields.js";
import { formatFixed } from "./format.js";
import { createForwardFormula, createLossFormula } from "./forward-formulas.js";
import {
  createFocus,
  getFocusKey,
  getName,
  getParameterValue,
  getRole,
  getSymbol,
} from "./network.js";
import { createFocusButton } from "./run-tables.js";

/** @import {Child} from "./dom.js" */
/** @import {RunMetadata, RunState} from "./messages" */
/** @import {Component, Dispatch} from "./types" */

const MAX_OUTGOING_WEIGHTS = 32;

/**
 * @param {Dispatch} dispatch
 * @param {{isEditable?: boolean}} [options] whether a parameter can be set by hand
 * @returns {Component}
 */
export function createInspector(dispatch, { isEditable = false } = {}) {
  let focus = createFocus("unit", 0, 0);
  /** @type {RunMetadata | undefined} */
  let renderedMetadata;
  const field = createNumberField("Set by hand", { min: -1000, max: 1000, step: 0.1 }, (value) =>
    dispatch({ type: "SetParameter", focus, value }),
  );
  const editor = h("label", { class: "field" }, h("span", {}, "Set by hand"), field.element);
  const [title, body] = [h("div", { class: "title" }), h("div", { class: "phases" })];
  const header = h("div", { class: "inspector-header" }, title, isEditable && editor);

  return {
    element: h("div", { class: "inspector" }, header, body),
    render(state, metadata) {
      // Otherwise a selection that was made far from here would seem to have no effect.
      if (metadata === renderedMetadata && getFocusKey(state.focus) !== getFocusKey(focus)) {
        header.scrollIntoView({ block: "nearest" });
      }
      [focus, renderedMetadata] = [state.focus, metadata];
      const value = focus.kind === "unit" ? null : getParameterValue(state.parameters, focus);
      editor.hidden = value === null;
      field.setValue(Number(value?.toFixed(6) ?? 0) || 0);
      replaceChildren(
        title,
        h(
          "h2",
          {},
          getSymbol(metadata, focus),
          value !== null && h("span", { class: getSignClass(value) }, ` = ${formatFixed(value)}`),
        ),
        h("p", {}, getRole(metadata, focus)),
      );
      replaceChildren(body, ...createSections(state, metadata, dispatch));
      scrollToFollowedRow(body);
    },
  };
}

/**
 * Scroll the chain rule's table, but not the page.
 * @param {HTMLElement} body
 */
function scrollToFollowedRow(body) {
  const cell = body.querySelector(".followed-row")?.closest("th");
  const scroller = cell?.closest(".scroller");
  if (!cell || !scroller) return;
  const [inner, outer] = [cell.getBoundingClientRect(), scroller.getBoundingClientRect()];
  scroller.scrollBy(
    Math.max(Math.ceil(inner.right - outer.right), 0),
    Math.max(inner.bottom + inner.height - outer.bottom, 0),
  );
}

/**
 * @param {RunState} state
 * @param {RunMetadata} metadata
 * @param {Dispatch} dispatch
 */
function createSections(state, metadata, dispatch) {
  const { inspection, focus, completedPhaseCount } = state;
  if (!inspection) return [createInputSection(state, metadata, dispatch)];
  const context = { state, metadata, inspection, dispatch };
  const subject = focus.kind === "unit" ? "its score" : getSymbol(metadata, focus);
  const forward = createForwardFormula(
    inspection.unitSum,
    focus,
    metadata,
    dispatch,
    completedPhaseCount > 0,
  );
  const hasGradients = completedPhaseCount >= 3;
  return [
    h(
      "div",
      { class: "stack" },
      createSection("Forward", describeRow(state), forward),
      createSection("Loss", "", [createLossFormula(context)], completedPhaseCount < 2),
    ),
    hasGradients
      ? createSection(
          "Backward",
          `how ${subject} moves the loss: the chain rule`,
          createBackwardFormula(context),
        )
      : createSection(
          "Backward",
          `will find how ${subject} moves the loss`,
          createBackwardOutline(context),
          true,
        ),
    focus.kind !== "unit" &&
      (hasGradients
        ? createSection(
            "Update",
            completedPhaseCount === 4 ? "why it moved" : "what comes next",
            createUpdateFormula(context),
          )
        : createSection(
            "Update",
            `will apply a step to ${subject}`,
            createUpdateOutline(context),
            true,
          )),
  ];
}

/** @param {RunState} state */
function describeRow({ batch, followedRow, completedPhaseCount }) {
  if (!completedPhaseCount) return "where it is used";
  const time = completedPhaseCount === 4 ? `, before update ${batch.update}` : "";
  return `row ${batch.rowNames[followedRow]}${time}`;
}

/**
 * @param {string} phaseName
 * @param {string} subtitle
 * @param {Child[]} content
 * @param {boolean} isPending whether the phase has yet to run
 */
function createSection(phaseName, subtitle, content, isPending = false) {
  const heading = h("h3", {}, phaseName, subtitle ? h("span", {}, ` ${subtitle}`) : null);
  const className = `phase-${phaseName.toLowerCase()}${isPending ? " pending" : ""}`;
  return h("section", { class: className }, heading, ...content);
}

/**
 * @param {RunState} state
 * @param {RunMetadata} metadata
 * @param {Dispatch} dispatch
 */
function createInputSection(state, metadata, dispatch) {
  const { focus, batch, followedRow, completedPhaseCount } = state;
  const value = formatFixed(batch.activations[0][followedRow][focus.unit]);
  const weightButtons = metadata.unitNames[1]
    .slice(0, MAX_OUTGOING_WEIGHTS)
    .map((_, unit) =>
      createFocusButton(metadata, createFocus("weight", 0, unit, focus.unit), dispatch),
    );
  return createSection("Forward", describeRow(state), [
    completedPhaseCount > 0 &&
      h("p", { class: "formula" }, `${getName(metadata, focus)} = ${value}`),
    h(
      "p",
      {},
      "An input comes from the row, so training never changes it. It changes the weights that leave it:",
    ),
    h("p", { class: "formula choices" }, ...weightButtons),
  ]);
}
