/** A table of exact values. Long ones are built a page at a time. */

import { h, range, replaceChildren } from "./dom.js";
import { formatCount } from "./format.js";

/** @import {Child} from "./dom.js" */

/**
 * @typedef {object} TableContent
 * @property {string[]} columns
 * @property {number} rowCount
 * @property {(index: number) => Child[]} getRow its first cell heads the row
 * @property {Child[]} [footer]
 */

/**
 * @param {string} label its accessible name
 * @param {number} pageSize how many rows it starts with
 */
export function createTable(label, pageSize = 200) {
  const tableElement = h("table", { "aria-label": label });
  const moreButton = h("button", { class: "quiet more", hidden: true, onclick: showMoreRows });
  let limit = pageSize;
  /** @type {TableContent} */
  let content;

  function showMoreRows() {
    limit += pageSize * 4;
    setContent(content);
  }

  /** @param {TableContent} next */
  function setContent(next) {
    const { columns, rowCount, getRow, footer } = (content = next);
    const rows = range(Math.min(rowCount, limit)).map((index) => getRow(index));
    replaceChildren(tableElement, ...createTableSections(columns, rows, footer));
    moreButton.hidden = rowCount <= limit;
    moreButton.textContent = `Show more (${formatCount(rowCount - limit, "row")} left)`;
  }

  return { element: createScroller(label, tableElement, moreButton), setContent };
}

/** @param {Child[]} cells */
export function createTableRow([header, ...cells]) {
  return h("tr", {}, h("th", { scope: "row" }, header), ...cells.map((cell) => h("td", {}, cell)));
}

/**
 * A table that lays out a calculation, with an optional row of results.
 * @param {string} label
 * @param {Child[]} columns
 * @param {Child[][]} rows
 * @param {Child[]} [footer]
 */
export function createCalculationTable(label, columns, rows, footer) {
  const attributes = { class: "calculation", "aria-label": label };
  return createScroller(
    label,
    h("table", attributes, ...createTableSections(columns, rows, footer)),
  );
}

/**
 * @param {Child[]} columns
 * @param {Child[][]} rows
 * @param {Child[]} [footer]
 */
function createTableSections(columns, rows, footer) {
  return [
    h("thead", {}, h("tr", {}, ...columns.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", {}, ...rows.map(createTableRow)),
    footer && h("tfoot", {}, createTableRow(footer)),
  ];
}

/**
 * A box that scrolls, by keyboard too, when what it holds is too large.
 * @param {string} label
 * @param {Child[]} children
 */
export function createScroller(label, ...children) {
  const attributes = { class: "scroller", tabindex: 0, role: "group", "data-key": label };
  return h("div", { ...attributes, "aria-label": `Scroll: ${label}` }, ...children);
}
