/** The elements that the model view and the report are built from. */

import { h, replaceChildren } from "../shared/dom.js";
import { formatSentence } from "../shared/format.js";
import { createTable } from "../shared/table.js";
import { formatProbability, formatSigned, formatTarget } from "./format.js";

/** @import {Child} from "../shared/dom.js" */
/** @import {TableContent} from "../shared/table.js" */
/** @import {ColumnSummary, RowPrediction, Summary} from "./messages" */

/**
 * A name from the user's table. It wraps, so that different names never look the same.
 * @param {string} text
 */
export function createName(text) {
  return h("span", { class: "name" }, text);
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function createCard(title, ...content) {
  return h("section", { class: "card stack", "aria-label": title }, h("h3", {}, title), ...content);
}

/** @param {Child[]} content */
export function createNote(...content) {
  return h("p", { class: "note" }, ...content);
}

/**
 * The line that says which rows a card's figures are from.
 * @param {string} source
 */
export function createSourceNote(source) {
  return h("p", { class: "source" }, `From ${source}.`);
}

/**
 * Stands in for something that can't be shown.
 * @param {string} reason
 */
export function createPlaceholder(reason) {
  return h("p", { class: "placeholder" }, formatSentence(reason));
}

/** @param {number} fraction of the available width */
export function createBar(fraction) {
  const fill = h("i");
  fill.style.width = `${100 * Math.max(fraction, 0) || 0}%`;
  return h("span", { class: "meter" }, fill);
}

/**
 * @param {string} label
 * @param {{name: string, fraction: number, text: string}[]} entries
 */
export function createBarList(label, entries) {
  const items = entries.map(({ name, fraction, text }) =>
    h("li", {}, createName(name), createBar(fraction), h("span", {}, text)),
  );
  return h("ul", { class: "bars", "aria-label": label }, ...items);
}

/**
 * @template Item
 * @param {string[]} columns
 * @param {Item[]} items
 * @param {(item: Item, index: number) => Child[]} getCells
 * @returns {TableContent}
 */
export function createTableContent(columns, items, getCells) {
  return { columns, rowCount: items.length, getRow: (index) => getCells(items[index], index) };
}

/**
 * @param {string} label
 * @param {TableContent} content
 * @param {number} [pageSize]
 */
export function createStaticTable(label, content, pageSize) {
  const { element, setContent } = createTable(label, pageSize);
  setContent(content);
  return element;
}

/**
 * A chart's numbers, in a table that is built only while it is expanded.
 * @param {string} label
 * @param {() => TableContent} getContent
 */
export function createValueTable(label, getContent, title = "Exact values") {
  const table = createTable(label);
  const attributes = { class: "values", ontoggle: refreshContent };
  const element = h("details", attributes, h("summary", {}, title), table.element);
  function refreshContent() {
    if (element.open) table.setContent(getContent());
  }
  return { element, refreshContent };
}

/**
 * The first `pageSize` items, and a button that shows more.
 * @template Item
 * @param {Item[]} items
 * @param {number} pageSize
 * @param {string} pluralNoun
 * @param {(visibleItems: Item[]) => Child} renderItems
 */
export function createPagedList(items, pageSize, pluralNoun, renderItems) {
  const list = h("div");
  const moreButton = h("button", { class: "quiet", onclick: showNextPage });
  const printedNote = h("p", { class: "note print-only" });
  let limit = 0;
  function showNextPage() {
    limit += pageSize;
    replaceChildren(list, renderItems(items.slice(0, limit)));
    moreButton.hidden = limit >= items.length;
    printedNote.hidden = moreButton.hidden;
    printedNote.textContent = `The list omits ${items.length - limit} of ${items.length} ${pluralNoun}.`;
    moreButton.textContent = `More ${pluralNoun} (${items.length - limit} left)`;
  }
  showNextPage();
  return h("div", { class: "stack paged" }, list, moreButton, printedNote);
}

/**
 * The column headers for a row's target and prediction.
 * @param {Summary} summary
 */
export function getPredictionColumns({ classNames }) {
  return classNames.length ? ["Actual", "Predicted"] : ["Actual", "Predicted", "Error"];
}

/**
 * @param {RowPrediction} row
 * @returns {Child[]} the cells under `getPredictionColumns`
 */
export function createPredictionCells(row) {
  if (row.error !== null) {
    return [formatTarget(row.actual), formatTarget(row.predicted), formatSigned(row.error)];
  }
  /** @param {string | number} name @param {number | null} probability */
  const createCell = (name, probability) =>
    h(
      "span",
      { class: "outcome" },
      createName(formatTarget(name)),
      h("small", {}, probability === null ? "unknown class" : formatProbability(probability)),
    );
  return [
    createCell(row.actual, row.actualProbability),
    createCell(row.predicted, row.predictedProbability),
  ];
}

/**
 * @param {Summary} summary
 * @returns {ColumnSummary[]} indexed by `featureIndex`
 */
export function getFeatureColumns({ columns }) {
  return columns.toSorted((a, b) => a.featureIndex - b.featureIndex);
}
