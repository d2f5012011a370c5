/** A classifier's confusion matrix, calibration and decision thresholds. */

import { createChart, createPolyline } from "../shared/chart.js";
import { h, svg } from "../shared/dom.js";
import { formatFixed } from "../shared/format.js";
import { createScroller } from "../shared/table.js";
import {
  createCard,
  createName,
  createNote,
  createSourceNote,
  createStaticTable,
  createTableContent,
  createValueTable,
} from "./components.js";
import { formatNumber, formatPercent, formatPercentTick } from "./format.js";

/** @import {ConfusionRow, Evaluation, Summary} from "./messages" */

const MAX_MATRIX_CLASSES = 30;
export const MAX_SPARSE_MATRIX_CLASSES = 8;
const MAX_LISTED_CONFUSIONS = 8;
/** The observed frequency in a bin of fewer rows is mostly noise. */
const MIN_CALIBRATION_ROWS = 10;

/** @param {ConfusionRow} row */
function createClassName({ className, classIndex }) {
  return createName(classIndex === null ? `${className} (unknown class)` : className);
}

/** @param {Evaluation} evaluation */
export function createConfusionCard({ confusion, source }) {
  const knownRows = confusion.filter(({ classIndex }) => classIndex !== null);
  const commonest = new Set(
    knownRows.toSorted((a, b) => b.rowCount - a.rowCount).slice(0, MAX_MATRIX_CLASSES),
  );
  const rows = confusion.filter((row) => commonest.has(row) || row.classIndex === null);
  const classTable = createValueTable(
    "Metrics of each class",
    () =>
      createTableContent(["Class", "Rows", "Precision", "Recall"], confusion, (row) => [
        createClassName(row),
        formatNumber(row.rowCount),
        formatPercent(row.precision),
        formatPercent(row.recall),
      ]),
    "Precision and recall",
  );
  return createCard(
    "Confusion matrix",
    createNote(
      "Each line is an actual class, and each column a predicted one. The diagonal is correct.",
      commonest.size < knownRows.length &&
        ` These are the ${commonest.size} commonest of ${knownRows.length} classes.`,
    ),
    createScroller("Confusion matrix", createMatrix(rows)),
    classTable.element,
    createSourceNote(source),
  );
}

/** @param {ConfusionRow[]} rows */
function createMatrix(rows) {
  const columns = rows.filter(({ classIndex }) => classIndex !== null);
  const isDense = columns.length > MAX_SPARSE_MATRIX_CLASSES;
  const maxHeaderLength = isDense ? 3 : 60 / columns.length;
  const isNumbered = columns.some(({ className }) => className.length > maxHeaderLength);
  /** @param {ConfusionRow} row @param {ConfusionRow} column */
  const getCount = (row, column) => row.counts[column.classIndex ?? -1] ?? 0;
  // Errors have their own colour scale, or a strong diagonal would make them too pale to find.
  const maxErrorFraction = Math.max(
    isDense ? 0 : 0.5,
    ...rows.flatMap((row) =>
      columns.map((column) => (row === column ? 0 : getCount(row, column) / (row.rowCount || 1))),
    ),
  );

  /** @param {ConfusionRow} row @param {ConfusionRow} column */
  function createCell(row, column) {
    const count = getCount(row, column);
    const attributes = {
      class: row === column ? "correct" : "incorrect",
      title: `${row.className} predicted as ${column.className}: ${count}`,
    };
    const cell = h("td", attributes, isDense ? String(count || "") : count.toLocaleString("en"));
    const fraction = count / row.rowCount;
    const intensity = count && (row === column ? fraction : Math.sqrt(fraction / maxErrorFraction));
    cell.style.setProperty("--intensity", `${38 * intensity}%`);
    return cell;
  }

  const headers = columns.map(({ className }, index) =>
    isNumbered
      ? h("th", { scope: "col", title: className }, String(index + 1))
      : h("th", { scope: "col" }, createName(className)),
  );
  const bodyRows = rows.map((row, index) => {
    const number = isNumbered && row.classIndex !== null && h("b", {}, String(index + 1));
    const header = h("th", { scope: "row" }, h("div", {}, createClassName(row), number));
    return h("tr", {}, header, ...columns.map((column) => createCell(row, column)));
  });
  const matrix = h(
    "table",
    { class: isDense ? "matrix dense" : "matrix", "aria-label": "Confusion matrix" },
    h("thead", {}, h("tr", {}, h("td"), ...headers)),
    h("tbody", {}, ...bodyRows),
  );
  matrix.style.setProperty("--class-count", String(columns.length));
  return matrix;
}

/**
 * Returns null if the matrix is small enough to read directly, or has no errors.
 * @param {Summary} summary
 * @param {Evaluation} evaluation
 */
export function createCommonErrorsCard({ classNames }, { confusion, source }) {
  const errors = confusion
    .flatMap((row) =>
      Object.entries(row.counts).map(([key, count]) => ({ row, predicted: Number(key), count })),
    )
    .filter(({ row, predicted }) => row.classIndex !== predicted)
    .sort((a, b) => b.count - a.count)
    .slice(0, MAX_LISTED_CONFUSIONS);
  if (classNames.length <= MAX_SPARSE_MATRIX_CLASSES || !errors.length) return null;
  const content = createTableContent(
    ["Actual", "Predicted", "Rows", "Of its class"],
    errors,
    ({ row, predicted, count }) => [
      createClassName(row),
      createName(classNames[predicted]),
      formatNumber(count),
      formatPercent(count / row.rowCount),
    ],
  );
  const title = "Commonest errors";
  return createCard(title, createStaticTable(title, content), createSourceNote(source));
}

/**
 * @param {Summary} summary
 * @param {Evaluation} evaluation
 */
export function createCalibrationCard({ classNames }, { calibration, source }) {
  const maxRowCount = Math.max(...calibration.map(({ rowCount }) => rowCount));
  const reliableBins = calibration.filter(({ rowCount }) => rowCount >= MIN_CALIBRATION_ROWS);
  const axis = { values: [0, 1], format: formatPercentTick };
  const chart = createChart(
    { label: "Observed frequency by predicted probability", height: 240 },
    {
      x: { ...axis, title: "Predicted probability" },
      y: { ...axis, title: "Observed frequency" },
      createMarks: (project) => [
        createPolyline(project, [0, 1], [0, 1], "ideal"),
        svg(
          "g",
          { class: "series" },
          createPolyline(
            project,
            reliableBins.map((bin) => bin.meanProbability),
            reliableBins.map((bin) => bin.observedFrequency),
          ),
          ...calibration.map(({ meanProbability, observedFrequency, rowCount }) =>
            svg("circle", {
              ...project(meanProbability, observedFrequency),
              r: 3 + 4 * Math.sqrt(rowCount / maxRowCount),
              class: rowCount < MIN_CALIBRATION_ROWS && "hollow",
            }),
          ),
        ),
      ],
    },
  );
  const values = createValueTable("Calibration", () =>
    createTableContent(["Predicted", "Observed", "Rows"], calibration, (bin) => [
      formatPercent(bin.meanProbability),
      formatPercent(bin.observedFrequency),
      formatNumber(bin.rowCount),
    ]),
  );
  const event = classNames.length > 2 ? "the predicted class" : `“${classNames[1]}”`;
  return createCard(
    "Calibration",
    createNote(
      `On the diagonal, ${event} occurs as often as its probability says. A larger dot is more rows`,
      reliableBins.length < calibration.length
        ? `; a hollow one is under ${MIN_CALIBRATION_ROWS}, too few to judge.`
        : ".",
    ),
    chart.element,
    values.element,
    createSourceNote(source),
  );
}

/**
 * Returns null unless there are two classes and their thresholds were measured.
 * @param {Summary} summary
 * @param {Evaluation} evaluation
 */
export function createThresholdCard({ classNames }, { thresholds, source }) {
  if (!thresholds.length) return null;
  const title = "Decision thresholds";
  const content = createTableContent(
    ["Threshold", "Selected", "Precision", "Recall", "Lift"],
    thresholds,
    ({ threshold, selectedFraction, precision, recall, lift }) => [
      formatNumber(threshold),
      formatPercent(selectedFraction),
      formatPercent(precision),
      formatPercent(recall),
      `${formatFixed(lift, 2)}×`,
    ],
  );
  const name = `“${classNames[1]}”`;
  return createCard(
    title,
    createNote(
      `Select the rows whose probability of ${name} reaches a threshold. Precision is how many of them are ${name}, recall is how many of all ${name} rows they include, and lift compares the precision with a random selection.`,
    ),
    createStaticTable(title, content),
    createSourceNote(source),
  );
}
