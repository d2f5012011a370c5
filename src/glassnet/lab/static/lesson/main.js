/** The lesson: one update of a nine-parameter network, phase by phase. */

import { RunClient } from "../shared/client.js";
import { createDiagram } from "../shared/diagram.js";
import { h, mountComponents } from "../shared/dom.js";
import { createNumberField, createRadioGroup, getNextMultiple } from "../shared/fields.js";
import { createInspector } from "../shared/inspector.js";
import { createLossChart, createLossFigure } from "../shared/losses.js";
import { createNarration } from "../shared/narration.js";
import {
  createBatchTable,
  createExampleTable,
  createHistoryTable,
  createParameterTable,
} from "../shared/run-tables.js";
import { renderShell } from "../shared/shell.js";
import { createStepper } from "../shared/stepper.js";
import { createSurface } from "../shared/surface.js";
import { createQuestions } from "./questions.js";

/** @import {RunState} from "../shared/messages" */
/** @import {Component, Dispatch} from "../shared/types" */
/** @import {LessonMetadata} from "./messages" */

const RATE_LIMITS = { min: 0, max: 1, step: 0.05 };
/** @type {Record<string, number>} */
const ARROW_KEY_DIRECTIONS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 };

/** @type {Dispatch} */
const dispatch = (action) => client.dispatch(action);

/** @returns {Component} */
function createBatchSizeControl() {
  const { element, setValue } = createRadioGroup(
    "Batch size",
    [
      ["1", "1"],
      ["2", "2"],
      ["all", "All"],
    ],
    (batch) => client.restart({ batch }),
  );
  return {
    element,
    render: ({ query }) =>
      client.isIdle && setValue(new URLSearchParams(query).get("batch") ?? "2"),
  };
}

/** @returns {Component} */
function createLearningRateControl() {
  // The slider's own value is rounded to its step, and a typed rate isn't.
  let exactRate = 0;
  const field = createNumberField("Learning rate", RATE_LIMITS, applyRate);
  /** @type {HTMLInputElement} */
  const slider = h("input", {
    type: "range",
    ...RATE_LIMITS,
    "aria-label": "Learning rate",
    oninput: () => applyRate(slider.valueAsNumber),
    onkeydown(/** @type {KeyboardEvent} */ event) {
      const direction = ARROW_KEY_DIRECTIONS[event.key];
      if (!direction || event.altKey || event.metaKey) return;
      event.preventDefault();
      const rate = getNextMultiple(exactRate, RATE_LIMITS.step, direction);
      if (rate >= RATE_LIMITS.min && rate <= RATE_LIMITS.max) applyRate(rate);
    },
  });

  /** @param {number} value */
  function applyRate(value) {
    showRate(value);
    dispatch({ type: "SetLearningRate", value });
  }

  /** @param {number} rate */
  function showRate(rate) {
    exactRate = rate;
    slider.value = slider.ariaValueText = String(rate);
    field.setValue(rate);
  }

  return {
    element: h("div", { class: "rate" }, slider, field.element),
    render: ({ learningRate }) => client.isIdle && showRate(learningRate),
  };
}

/** @type {RunClient<RunState, LessonMetadata>} */
const client = new RunClient(
  "lesson",
  mountComponents({
    stepper: createStepper(dispatch),
    narration: createNarration(),
    diagram: createDiagram(dispatch, { height: 378 }),
    inspector: createInspector(dispatch),
    training: createLossFigure("training"),
    validation: createLossFigure("validation"),
    "batch-size": createBatchSizeControl(),
    rate: createLearningRateControl(),
    chart: createLossChart(330),
    surface: createSurface(),
    questions: createQuestions((query) => client.open(query)),
    parameters: createParameterTable(dispatch),
    batch: createBatchTable(dispatch),
    examples: createExampleTable(),
    history: createHistoryTable(),
  }),
);
renderShell("lesson", () => client.getUrl());
client.start();
