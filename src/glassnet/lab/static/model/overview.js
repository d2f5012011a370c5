/** The overview section: requests each result, and shows its card as soon as it arrives. */

import { sendRequest } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { showMessage } from "../shared/notice.js";
import {
  createCalibrationCard,
  createCommonErrorsCard,
  createConfusionCard,
  createThresholdCard,
  MAX_SPARSE_MATRIX_CLASSES,
} from "./classification.js";
import {
  createDependenceCard,
  createImportanceCard,
  DEPENDENCE_TITLE,
  IMPORTANCE_TITLE,
} from "./column-effects.js";
import { createCard, createPlaceholder } from "./components.js";
import { createCurvesCard } from "./curves.js";
import {
  createErrorPercentilesCard,
  createScatterCard,
  createSegmentsCard,
  createWorstRowsCard,
  SCATTER_TITLE,
  SEGMENTS_TITLE,
  WORST_ROWS_TITLE,
} from "./errors.js";
import { createDiagnosticList, createMetricsCard } from "./metrics.js";

/** @import {Navigation} from "./main.js" */
/** @import {PartialDependence, Summary} from "./messages" */

const DEPENDENCE_PAGE_SIZE = 8;

/**
 * @param {HTMLElement} section
 * @param {Summary} summary
 * @param {Navigation} navigation
 */
export async function renderOverview(section, summary, navigation) {
  const evaluation = sendRequest({ type: "GetEvaluation" });
  // The requests go in the order of their cards, so that the first screen is computed first.
  const diagnostics = Promise.allSettled([evaluation]).then(() =>
    sendRequest({ type: "GetDiagnostics" }),
  );
  const firstScreen = Promise.allSettled([diagnostics]);
  const analysis = firstScreen.then(() => sendRequest({ type: "GetErrorAnalysis" }));
  const importances = firstScreen.then(() => sendRequest({ type: "GetImportances" }));
  const featureOrder = importances.then(
    ({ lossIncreases }) => lossIncreases.map(([featureIndex]) => featureIndex),
    () => summary.columns.map(({ featureIndex }) => featureIndex),
  );
  const openReplay = summary.replayUnavailableReason ? null : navigation.openReplay;

  /** @type {Promise<void>[]} */
  const pendingCards = [];
  /**
   * @template Result
   * @param {string} title
   * @param {Promise<Result>} result
   * @param {(result: Result) => HTMLElement | null | Promise<HTMLElement | null>} createElement
   */
  function createDeferredCard(title, result, createElement) {
    const placeholder = createCard(title, h("p", { class: "placeholder" }, "Computing…"));
    const replacement = result
      .then(createElement)
      .catch((error) => createCard(title, createPlaceholder(error.message)))
      .then((element) => (element ? placeholder.replaceWith(element) : placeholder.remove()));
    pendingCards.push(replacement);
    return placeholder;
  }

  const classCount = summary.classNames.length;
  const qualityCards = classCount
    ? [
        createDeferredCard("Confusion matrix", evaluation, createConfusionCard),
        createDeferredCard("Calibration", evaluation, (result) =>
          h(
            "div",
            { class: "column" },
            createCalibrationCard(summary, result),
            createCommonErrorsCard(summary, result),
          ),
        ),
      ]
    : [
        createDeferredCard(SCATTER_TITLE, analysis, createScatterCard),
        createDeferredCard("Size of the errors", evaluation, createErrorPercentilesCard),
      ];
  const isUneven = classCount === 0 || classCount > MAX_SPARSE_MATRIX_CLASSES;
  section.append(
    createDeferredCard("Metrics", evaluation, createMetricsCard),
    createDeferredCard("Checks", diagnostics, (result) =>
      createDiagnosticList(result.diagnostics, openReplay),
    ),
    createCurvesCard(summary, openReplay),
    h("div", { class: isUneven ? "pair uneven" : "pair" }, ...qualityCards),
    h(
      "div",
      { class: "pair" },
      createDeferredCard(WORST_ROWS_TITLE, analysis, (result) =>
        createWorstRowsCard(summary, result, navigation.explainRow),
      ),
      createDeferredCard(IMPORTANCE_TITLE, importances, (result) =>
        createImportanceCard(summary, result),
      ),
      classCount === 2 &&
        createDeferredCard("Decision thresholds", evaluation, (result) =>
          createThresholdCard(summary, result),
        ),
      createDeferredCard(SEGMENTS_TITLE, analysis, (result) => createSegmentsCard(summary, result)),
    ),
    createDeferredCard(DEPENDENCE_TITLE, featureOrder, (order) =>
      order.length ? loadDependenceCard(summary, order) : null,
    ),
  );
  await Promise.all(pendingCards);
  section.ariaBusy = "false";
}

/**
 * @param {Summary} summary
 * @param {number[]} featureOrder
 */
async function loadDependenceCard(summary, featureOrder) {
  /** @type {PartialDependence[]} */
  const dependences = [];
  const moreButton = h("button", { class: "quiet", onclick: showNextPage });

  async function loadNextPage() {
    const start = dependences.length;
    for (const featureIndex of featureOrder.slice(start, start + DEPENDENCE_PAGE_SIZE)) {
      dependences.push(await sendRequest({ type: "GetPartialDependence", featureIndex }));
    }
    moreButton.hidden = dependences.length === featureOrder.length;
    moreButton.textContent = `More columns (${featureOrder.length - dependences.length} left)`;
  }

  async function showNextPage() {
    moreButton.disabled = true;
    await loadNextPage().catch((error) => showMessage(error.message));
    moreButton.disabled = false;
    card.render();
  }

  await loadNextPage();
  const card = createDependenceCard(summary, dependences, moreButton);
  return card.element;
}
