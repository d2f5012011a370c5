/** The buttons that move a run, the list of four phases, and the status line. */

import { h, setText } from "./dom.js";
import { PHASE_NAMES } from "./network.js";

/** @import {RunState} from "./messages" */
/** @import {Component, Dispatch} from "./types" */

/**
 * @param {Dispatch} dispatch
 * @param {Node[]} leadingControls controls that go before the buttons
 * @returns {Component}
 */
export function createStepper(dispatch, ...leadingControls) {
  /**
   * @param {"Step" | "Back" | "FinishEpoch" | "Reset"} type
   * @param {string} className
   * @param {string} label
   */
  const createButton = (type, className, label) =>
    h("button", { class: className, onclick: () => dispatch({ type }) }, label);
  const step = createButton("Step", "step primary", "Step: Forward");
  const back = createButton("Back", "back", "Back");
  const phaseList = createPhaseList();
  const status = h("p", { class: "status", role: "status" });
  const progress = h("progress", { "aria-label": "Repeating the run", hidden: true });
  const buttons = [
    step,
    back,
    createButton("FinishEpoch", "epoch", "Run one epoch"),
    createButton("Reset", "reset", "Reset"),
  ];

  return {
    element: h(
      "div",
      { class: "stepper" },
      h("div", { class: "buttons" }, ...leadingControls, ...buttons),
      phaseList.element,
      status,
      progress,
    ),
    render(state, metadata) {
      setText(step, `Step: ${PHASE_NAMES[state.nextPhase]}`);
      setText(status, formatStatus(state));
      // It isn't disabled, because a click that follows a pending Step must count.
      back.classList.toggle("idle", state.updateCount === 0 && state.nextPhase === 0);
      progress.hidden = state.seekTarget === null;
      if (state.seekTarget) progress.value = state.updateCount / state.seekTarget;
      phaseList.render(state, metadata);
    },
  };
}

/** @returns {Component} */
function createPhaseList() {
  const items = PHASE_NAMES.map((name) => h("li", {}, name));
  return {
    element: h("ol", { class: "phase-list", "aria-label": "Phases of one update" }, ...items),
    render({ nextPhase }) {
      items.forEach((item, index) => {
        item.classList.toggle("done", index < nextPhase);
        item.ariaCurrent = index === nextPhase ? "step" : null;
      });
    },
  };
}

/** @param {RunState} state */
function formatStatus(state) {
  const omittedCount = state.nextBatchSize - state.nextRowNames.length;
  return [
    `Next: ${PHASE_NAMES[state.nextPhase]}`,
    `Epoch ${state.epoch}`,
    `Updates ${state.updateCount}`,
    `Changed parameters: ${state.changedParameterCount} of ${state.parameterCount}`,
    `Next training rows: ${state.nextRowNames.join(", ")}${omittedCount ? ` and ${omittedCount} more` : ""}.`,
  ].join(" · ");
}
