/** The replay section: any update of a member's training, stepped with the lesson's controls. */

import { sendRequest } from "../shared/api.js";
import { createChart } from "../shared/chart.js";
import { RunClient } from "../shared/client.js";
import { h, replaceChildren } from "../shared/dom.js";
import { createNumberField, createSelect } from "../shared/fields.js";
import { createInspector } from "../shared/inspector.js";
import { createNarration } from "../shared/narration.js";
import { createStepper } from "../shared/stepper.js";
import { createBatchRows, createFocusPicker, createUnitParameterTable } from "./batch.js";
import { createCard, createNote, createPlaceholder } from "./components.js";
import { formatNumber } from "./format.js";
import { isRowKey } from "./row-url.js";
import { createWeightHeatmaps } from "./weight-heatmaps.js";

/** @import {Component, Dispatch} from "../shared/types" */
/** @import {Navigation} from "./main.js" */
/** @import {ReplayMetadata, ReplayState, Summary} from "./messages" */

/**
 * @param {HTMLElement} section
 * @param {Summary} summary
 * @param {Navigation} navigation
 * @param {Promise<unknown>} overviewRendered verification occupies a core, so it waits for this
 */
export function renderReplay(section, summary, navigation, overviewRendered) {
  if (summary.replayUnavailableReason) {
    section.append(h("div", { class: "card" }, createPlaceholder(summary.replayUnavailableReason)));
    section.ariaBusy = "false";
    return null;
  }
  /** @type {RunClient<ReplayState, ReplayMetadata>} */
  const client = new RunClient("model", render, { isPageKey: isRowKey });
  /** @type {Dispatch} */
  const dispatch = (action) => client.dispatch(action);
  let requestedMember = -1;
  /** Resolves to whether the requested member's run is open. */
  let runOpened = Promise.resolve(false);

  /** @param {(state: ReplayState, metadata: ReplayMetadata) => number} getUpdateCount */
  async function seekUpdate(getUpdateCount) {
    if ((await runOpened) && client.state && client.metadata) {
      await dispatch({ type: "Seek", updateCount: getUpdateCount(client.state, client.metadata) });
    }
  }

  const memberSelect = createSelect(
    "Member",
    summary.members.map((_, index) => [String(index), String(index + 1)]),
    (member) => selectMember(Number(member)),
  );
  /** @param {number} updateCount */
  const seekNumber = (updateCount) => seekUpdate(() => updateCount);
  const updateField = createNumberField("Update", { min: 0, max: 1e9, step: 1 }, seekNumber);
  const [verification, lastUpdate] = [h("div", { class: "verification" }), h("span")];
  const components = {
    chart: createLossChart(summary, seekNumber, () => client.isIdle && !client.state?.seekTarget),
    stepper: createStepper(dispatch),
    narration: createNarration(),
    heatmaps: createWeightHeatmaps(dispatch),
    rows: createBatchRows(summary, dispatch, navigation),
    picker: createFocusPicker(dispatch),
    inspector: createInspector(dispatch),
    parameters: createUnitParameterTable(dispatch),
  };
  const { chart, stepper, narration, heatmaps, rows, picker, inspector, parameters } = components;
  const runPanel = h(
    "div",
    { class: "run" },
    h("div", { class: "controls" }, stepper.element),
    h(
      "div",
      { class: "pair" },
      h(
        "div",
        { class: "column" },
        createRegion("Network", narration.element, heatmaps.element),
        createCard("The batch", rows.element),
      ),
      createRegion("Inspector", picker.element, inspector.element, parameters.element),
    ),
  );
  runPanel.hidden = chart.element.hidden = true;

  /** @param {ReplayState} state @param {ReplayMetadata} metadata */
  function render(state, metadata) {
    if (section.ariaBusy === "true" && metadata.member !== requestedMember) return;
    memberSelect.setValue(String((requestedMember = metadata.member)));
    if (client.isIdle) updateField.setValue(state.seekTarget ?? state.updateCount);
    replaceChildren(lastUpdate, `of ${formatNumber(metadata.lastUpdate)}`);
    const evidence = state.hasSavedParameters
      ? "These parameters are the saved model's, bit for bit."
      : `Every epoch's loss matched the record, and update ${formatNumber(metadata.savedUpdate)} gave the saved parameters.`;
    replaceChildren(verification, h("p", {}, h("b", {}, "✓ Repeated exactly. "), evidence));
    runPanel.hidden = chart.element.hidden = false;
    for (const component of Object.values(components)) component.render(state, metadata);
  }

  /**
   * Have the server repeat a member's run and compare it with the record, and only then open it.
   * @param {number} member
   * @param {() => Promise<unknown>} openRun
   */
  async function verifyAndOpen(member, openRun) {
    const progress = h("progress", { value: 0, "aria-label": "Repeating the run" });
    const isCurrent = () => requestedMember === member;
    memberSelect.setValue(String((requestedMember = member)));
    section.ariaBusy = "true";
    runPanel.hidden = chart.element.hidden = true;
    replaceChildren(lastUpdate);
    replaceChildren(
      verification,
      createNote(`Repeating member ${member + 1}'s training, to compare it with the record…`),
      progress,
    );
    try {
      while (progress.value < 1 && isCurrent()) {
        progress.value = (await sendRequest({ type: "VerifyReplay", member })).fraction;
      }
      if (isCurrent()) await openRun();
      if (runPanel.hidden) throw new Error("the run couldn't be opened; reload the page");
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      if (isCurrent()) replaceChildren(verification, createPlaceholder(message));
    }
    if (isCurrent()) section.ariaBusy = "false";
    return isCurrent() && client.metadata?.member === member;
  }

  /** @param {number} member */
  function selectMember(member) {
    if (member === client.metadata?.member && !runPanel.hidden) return;
    updateField.setValue(0);
    runOpened = verifyAndOpen(member, () => client.open(`member=${member + 1}`));
  }

  const seekSavedEpoch = () => seekUpdate((_, metadata) => metadata.savedUpdate);
  const toolbar = h(
    "div",
    { class: "toolbar" },
    memberSelect.element,
    h("label", { class: "field" }, h("span", {}, "Update"), updateField.element, lastUpdate),
    h("button", { onclick: seekSavedEpoch }, "Saved epoch"),
    verification,
  );
  section.append(
    createNote(
      "The model file holds no checkpoints: training is repeated from its seed. Select an update, then step through it.",
    ),
    createRegion("Run", toolbar, chart.element),
    runPanel,
  );
  const linkedMember = Number(new URLSearchParams(location.search).get("member")) - 1;
  const firstMember = summary.members[linkedMember] ? linkedMember : 0;
  runOpened = overviewRendered.then(() =>
    requestedMember < 0 ? verifyAndOpen(firstMember, () => client.start()) : runOpened,
  );
  return {
    getUrl: () => client.getUrl(),
    /** @param {number} member @param {number} epoch */
    openEpoch(member, epoch) {
      selectMember(member);
      seekUpdate((state) => epoch * state.updatesPerEpoch);
    },
  };
}

/**
 * A card without a visible title.
 * @param {string} label
 * @param {HTMLElement[]} content
 */
function createRegion(label, ...content) {
  return h("section", { class: "card stack", "aria-label": label }, ...content);
}

/**
 * The recorded losses over those of the repeated batches. Dragging on it seeks an update.
 * @param {Summary} summary
 * @param {(updateCount: number) => unknown} onSeek
 * @param {() => boolean} isIdle
 * @returns {Component<ReplayState, ReplayMetadata>}
 */
function createLossChart({ members }, onSeek, isIdle) {
  const chart = createChart({
    label: "Loss over the run's updates",
    height: 160,
    scrubber: { label: "Go to update", onInput: onSeek },
  });
  const legend = h(
    "p",
    { class: "legend" },
    h("span", { class: "line-key batches" }, "Batches"),
    h("span", { class: "line-key" }, "Training, each epoch's mean"),
    h("span", { class: "line-key validation" }, "Validation"),
    h("span", {}, "Click or drag to select an update."),
  );
  return {
    element: h("div", {}, chart.element, legend),
    render({ updateCount, updatesPerEpoch }, { member, batchLossUpdates, batchLosses }) {
      const { trainLoss = [], validationLoss = [] } = members[member].curves ?? {};
      const x = trainLoss.map((_, epoch) => (epoch + 1) * updatesPerEpoch);
      const series = [
        { x: batchLossUpdates, y: batchLosses, className: "training faded" },
        { x, y: trainLoss, className: "training" },
        { x, y: validationLoss, className: "validation" },
      ];
      const axes = { x: { title: "Update", isCount: true }, y: { allowsLog: true } };
      chart.setPlot({ ...axes, series, cursor: updateCount }, isIdle());
    },
  };
}
