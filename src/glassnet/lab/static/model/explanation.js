/** The section that follows one row, selected or typed, to its prediction. */

import { sendRequest } from "../shared/api.js";
import { h, range, replaceChildren } from "../shared/dom.js";
import { createNumberField, createRadioGroup, createSelect } from "../shared/fields.js";
import { clearMessage, showMessage } from "../shared/notice.js";
import { createCellList } from "./cells.js";
import {
  createBarList,
  createCard,
  createName,
  createNote,
  getFeatureColumns,
} from "./components.js";
import {
  formatMembers,
  formatPercentTick,
  formatProbability,
  formatTarget,
  MISSING_LABEL,
} from "./format.js";
import { createLayerCards } from "./layers.js";
import { readRowSelection, writeRowSelection } from "./row-url.js";
import { createWaterfall } from "./waterfall.js";

/** @import {ColumnEncoding, Explanation, Prediction, Summary} from "./messages" */
/** @import {RowSelection} from "./row-url.js" */
/** @typedef {RowSelection & {member: number | null, unit: [number, number] | null}} Selection */

const MAX_LISTED_CLASSES = 5;

/**
 * @param {HTMLElement} section
 * @param {Summary} summary
 * @param {ColumnEncoding[]} encodings
 */
export function renderExplanation(section, summary, encodings) {
  const { table, classNames } = summary;
  const formatValue = classNames.length ? formatProbability : formatTarget;
  const defaults = { edits: {}, heldOut: false, member: null, unit: null };
  /** @type {Selection} */
  const initialSelection = { ...defaults, rowNumber: table?.firstRowNumber ?? null };
  let selection = initialSelection;
  /** @type {Selection | undefined} the last one that the server accepted */
  let acceptedSelection;
  let isRequesting = false;
  let lastRequest = Promise.resolve();

  /**
   * One request is in flight at a time. Of the changes made meanwhile, only the result is sent.
   * @param {Partial<Selection>} changes
   */
  function updateSelection(changes) {
    selection = { ...selection, ...changes };
    if (!isRequesting) lastRequest = requestUntilCurrent();
  }

  async function requestUntilCurrent() {
    isRequesting = true;
    section.ariaBusy = "true";
    for (let sent; sent !== selection;) {
      sent = selection;
      try {
        render(await sendRequest({ type: "ExplainRow", ...sent }), sent);
        acceptedSelection = sent;
        clearMessage(results);
      } catch (error) {
        const { message, code } = /** @type {import("../shared/api.js").ApiError} */ (error);
        const fallback = acceptedSelection ?? initialSelection;
        const isFatal = code === "unreachable" || sent === fallback;
        showMessage(message, isFatal ? results : section);
        if (isFatal) hideResults("No prediction.");
        else if (sent === selection) selection = fallback;
      }
      if (selection !== initialSelection) await writeRowSelection(() => selection);
    }
    isRequesting = false;
    section.ariaBusy = "false";
  }

  /** @param {number | null} rowNumber */
  function selectRow(rowNumber, heldOut = false) {
    clearMessage(section);
    updateSelection({ ...defaults, rowNumber, heldOut });
  }

  function selectRandomRow() {
    sendRequest({ type: "GetRandomRow" }).then(
      ({ rowNumber }) => selectRow(rowNumber),
      (error) => showMessage(error.message, section),
    );
  }

  const rowField = createNumberField("Row", { min: 0, max: 1e9, step: 1 }, selectRow);
  const undoButton = h("button", { onclick: () => updateSelection({ edits: {} }) }, "Undo");
  const headline = h("p", { class: "headline", "aria-live": "polite" });
  const [details, contributions] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  const modelChoice = createRadioGroup(
    "Predicted by",
    [
      ["saved", "Saved model"],
      ["held-out", "Held-out members"],
    ],
    (value) => updateSelection({ heldOut: value === "held-out", member: null, unit: null }),
  );
  const memberSelect = createSelect("Member", [], (member) =>
    updateSelection({ member: Number(member), unit: null }),
  );
  const cellList = createCellList(summary, encodings, (featureIndex, text) =>
    updateSelection({ edits: { ...selection.edits, [featureIndex]: text } }),
  );
  const layerCards = createLayerCards(
    summary,
    memberSelect.element,
    (unit) => updateSelection({ unit }),
    cellList.expandInput,
  );
  const results = h(
    "div",
    { class: "column results" },
    createCard("Prediction", modelChoice.element, details),
    createCard("Contributions", contributions),
  );

  /** @param {string} reason */
  function hideResults(reason) {
    section.classList.add("stale");
    replaceChildren(headline, reason);
  }

  /**
   * @param {Explanation} explanation
   * @param {Selection} sent
   */
  function render(explanation, sent) {
    const { prediction, cells, heldOutBy, isHeldOut } = explanation;
    undoButton.disabled = Object.keys(sent.edits).length === 0;
    if (sent === selection) rowField.setValue(sent.rowNumber ?? NaN);
    cellList.render(explanation, selection.edits);
    if (!prediction) return hideResults("No prediction until the cell is corrected.");
    section.classList.remove("stale");

    replaceChildren(headline, ...createHeadline(explanation, prediction));
    modelChoice.element.hidden = heldOutBy.length === 0;
    modelChoice.setValue(isHeldOut ? "held-out" : "saved");
    replaceChildren(details, ...createDetails(explanation, prediction));
    const namedCells = getFeatureColumns(summary).map(({ name }, index) => ({
      name,
      text: (sent.edits[index] ?? cells[index].text).trim() || MISSING_LABEL,
    }));
    const quantity =
      prediction.classIndex === null
        ? "the prediction"
        : `the probability of “${classNames[prediction.classIndex]}”, in percentage points`;
    replaceChildren(
      contributions,
      createNote(
        `What each cell adds to ${quantity}. They sum to its distance from the base value.`,
      ),
      createWaterfall(prediction, namedCells),
    );
    memberSelect.setOptions(
      prediction.memberValues.map(([member, value]) => [
        String(member),
        `${member + 1}: ${formatValue(value)}${heldOutBy.includes(member) ? ", held this row out" : ""}`,
      ]),
    );
    memberSelect.setValue(String(prediction.trace.member));
    layerCards.render(prediction.trace);
  }

  /** @param {Explanation} explanation @param {Prediction} prediction */
  function createHeadline({ actual, isUnknownClass, isHeldOut }, prediction) {
    const { classIndex, value, uneditedValue } = prediction;
    const actualText = `${formatTarget(actual ?? "")}${isUnknownClass ? " (unknown class)" : ""}`;
    return [
      isHeldOut ? "Held out, predicts " : "Predicts ",
      classIndex !== null && h("strong", {}, createName(classNames[classIndex])),
      " ",
      h("strong", {}, formatValue(value)),
      uneditedValue !== null
        ? h("span", {}, ` was ${formatValue(uneditedValue)}`)
        : actual !== null && h("span", {}, " actual ", createName(actualText)),
    ];
  }

  /** @param {Explanation} explanation @param {Prediction} prediction */
  function createDetails({ isHeldOut, isTrainingRow, heldOutBy }, prediction) {
    const { value, probabilities, interval, memberValues } = prediction;
    const likeliestClasses = range(probabilities.length)
      .sort((a, b) => probabilities[b] - probabilities[a])
      .slice(0, MAX_LISTED_CLASSES)
      .map((index) => ({
        name: classNames[index],
        fraction: probabilities[index],
        text: formatProbability(probabilities[index]),
      }));
    const values = memberValues
      .filter(([member]) => summary.members[member].weight > 0)
      .map(([, memberValue]) => memberValue);
    const ends = new Set([Math.min(...values), Math.max(...values)].map((end) => formatValue(end)));
    const intervalText =
      interval &&
      `${formatPercentTick(interval.coverage)} interval: ${formatTarget(interval.lower)} to ${formatTarget(interval.upper)}`;
    return [
      classNames.length
        ? createBarList("Probabilities", likeliestClasses)
        : h(
            "p",
            { class: "figure" },
            h("strong", {}, formatValue(value)),
            intervalText && h("span", { class: "change" }, intervalText),
          ),
      createNote(
        isHeldOut
          ? `Only ${formatMembers(heldOutBy)}, which didn't train on this row, as in the metrics and “Most wrong”. `
          : isTrainingRow &&
              "This row is in the training table, so expect larger errors on new ones. ",
        values.length > 1 &&
          `The ${values.length} members that are averaged predict ${[...ends].join(" to ")}.`,
      ),
    ];
  }

  section.append(
    createNote(
      table
        ? `Select a row by its number in ${table.name}, or edit any cell.`
        : "Type a row; it starts with typical values. To select one from a table, pass --data TABLE.",
    ),
    h(
      "div",
      { class: "controls toolbar" },
      table && h("label", { class: "field" }, h("span", {}, "Row"), rowField.element),
      table && h("button", { onclick: selectRandomRow }, "Any row"),
      table && h("button", { onclick: () => selectRow(null) }, "Typical row"),
      undoButton,
      headline,
    ),
    h("div", { class: "pair cells-and-results" }, cellList.element, results),
    h("div", { class: "pair results" }, ...layerCards.elements),
  );
  const linkedSelection = readRowSelection();
  if (linkedSelection) selection = { ...defaults, ...linkedSelection };
  lastRequest = requestUntilCurrent();
  addEventListener("popstate", () =>
    updateSelection({ ...initialSelection, ...readRowSelection() }),
  );
  return { selectRow, waitUntilIdle: () => lastRequest };
}
