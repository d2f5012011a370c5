/** Where the errors are: by size, by prediction, by segment and by row. */

import { createChart, createPolyline } from "../shared/chart.js";
import { h, svg } from "../shared/dom.js";
import { formatCount } from "../shared/format.js";
import {
  createCard,
  createName,
  createNote,
  createPredictionCells,
  createSourceNote,
  createStaticTable,
  createTableContent,
  createValueTable,
  getFeatureColumns,
  getPredictionColumns,
} from "./components.js";
import {
  createFormatter,
  formatColumnValue,
  formatNumber,
  formatPercent,
  formatSigned,
  MISSING_LABEL,
} from "./format.js";

/** @import {Projection} from "../shared/chart.js" */
/** @import {ErrorAnalysis, Evaluation, PredictionBin, Summary} from "./messages" */

export const SCATTER_TITLE = "Actual against predicted";
export const SEGMENTS_TITLE = "Segments with larger errors";
export const WORST_ROWS_TITLE = "Most wrong";

/** @param {Evaluation} evaluation */
export function createErrorPercentilesCard({ errorPercentiles, source }) {
  const format = createFormatter(Math.max(-errorPercentiles[25], errorPercentiles[75]));
  /** @param {string} term @param {number[]} percentiles */
  function createEntry(term, ...percentiles) {
    const text = percentiles.map((key) => formatSigned(errorPercentiles[key], format)).join(" to ");
    return h("div", {}, h("dt", {}, term), h("dd", { class: "figure" }, h("strong", {}, text)));
  }
  return createCard(
    "Size of the errors",
    createNote("Prediction minus actual value. Below 0, the prediction was too low."),
    h(
      "dl",
      { class: "percentiles" },
      createEntry("Median", 50),
      createEntry("Middle 50%", 25, 75),
      createEntry("Middle 90%", 5, 95),
    ),
    createSourceNote(source),
  );
}

/**
 * A regression's bins of predictions, over single rows if there are any. Null if it has neither.
 * @param {ErrorAnalysis} analysis
 */
export function createScatterCard({ predictionBins: bins, details, source }) {
  const points = details?.points ?? [];
  if (!bins.length && !points.length) return null;
  const predicted = [...points.map(([x]) => x), ...bins.map((bin) => bin.meanPrediction)];
  const actual = [
    ...points.map(([, y]) => y),
    ...bins.flatMap((bin) => [bin.actualLower, bin.actualUpper]),
  ];
  const diagonal = [Math.min(...predicted), Math.max(...predicted)];
  const chart = createChart(
    { label: SCATTER_TITLE, height: 300 },
    {
      x: { title: "Predicted", values: diagonal },
      y: { title: "Actual", values: [...diagonal, ...actual] },
      createMarks: (project) => [
        svg(
          "g",
          { class: "points" },
          ...points.map(([x, y]) => svg("circle", { ...project(x, y), r: 2.5 })),
        ),
        createPolyline(project, diagonal, diagonal, "ideal"),
        svg("g", { class: "bins" }, ...bins.flatMap((bin) => createBinMarks(project, bin))),
      ],
    },
  );
  const values = createValueTable(SCATTER_TITLE, () =>
    points.length
      ? createTableContent(["Predicted", "Actual"], points, (p) => p.map((v) => formatNumber(v, 7)))
      : createTableContent(
          ["Mean prediction", "Mean actual", "5th percentile", "95th percentile"],
          bins,
          (bin) =>
            [bin.meanPrediction, bin.meanActual, bin.actualLower, bin.actualUpper].map((value) =>
              formatNumber(value),
            ),
        ),
  );
  return createCard(
    SCATTER_TITLE,
    createNote(
      "On the diagonal, a prediction is correct.",
      points.length > 0 && ` Each small dot is one of ${formatCount(points.length, "row")}.`,
      bins.length > 0 &&
        " Each bar is a group of similar predictions: it spans 90% of their actual values, and marks the mean.",
    ),
    chart.element,
    values.element,
    createSourceNote(source),
  );
}

/**
 * @param {Projection} project
 * @param {PredictionBin} bin
 */
function createBinMarks(project, bin) {
  const x = bin.meanPrediction;
  return [
    createPolyline(project, [x, x], [bin.actualLower, bin.actualUpper]),
    svg("circle", { ...project(x, bin.meanActual), r: 4 }),
  ];
}

/**
 * @param {Summary} summary
 * @param {ErrorAnalysis} analysis
 */
export function createSegmentsCard(summary, { segments, meanError, source }) {
  const columns = getFeatureColumns(summary);
  const [measure, format] = summary.classNames.length
    ? ["Error rate", formatPercent]
    : ["Mean error", createFormatter(meanError)];
  const content = createTableContent(
    ["Column", "Value", "Rows", measure],
    segments,
    ({ featureIndex, label, bounds, rowCount, meanError }) => {
      const ends = new Set(bounds?.map((value) => formatColumnValue(columns[featureIndex], value)));
      return [
        createName(columns[featureIndex].name),
        createName(bounds ? [...ends].join(" to ") : label || MISSING_LABEL),
        formatNumber(rowCount),
        format(meanError),
      ];
    },
  );
  return createCard(
    SEGMENTS_TITLE,
    createNote(
      `The ${summary.classNames.length ? "error rate" : "mean absolute error"} over all rows is ${format(meanError)}. `,
      segments.length
        ? "It is significantly higher in these segments, which may overlap."
        : "No label or range of a column has a significantly higher one.",
    ),
    segments.length > 0 && createStaticTable(SEGMENTS_TITLE, content),
    createSourceNote(source),
  );
}

/**
 * Returns null if `analysis` holds no rows.
 * @param {Summary} summary
 * @param {ErrorAnalysis} analysis
 * @param {((rowNumber: number, isHeldOut: boolean) => void) | null} explainRow
 */
export function createWorstRowsCard(summary, analysis, explainRow = null) {
  const { details, misclassifiedCount, isHeldOut, source } = analysis;
  if (!details) return null;
  const columns = ["Row", ...getPredictionColumns(summary)];
  const content = createTableContent(columns, details.worstRows, (row) => {
    const [text, onclick] = [`Row ${row.rowNumber}`, () => explainRow?.(row.rowNumber, isHeldOut)];
    const header = explainRow ? h("button", { class: "link", onclick }, text) : text;
    return [header, ...createPredictionCells(row)];
  });
  const rowCount = details.worstRows.length;
  const description =
    misclassifiedCount === null
      ? "The largest errors."
      : misclassifiedCount === 0
        ? "None of these rows is misclassified, so here are the least certain, with their probabilities."
        : `${formatCount(misclassifiedCount, "misclassified row")}, worst first, with each class's probability.`;
  return createCard(
    WORST_ROWS_TITLE,
    createNote(
      description,
      (misclassifiedCount ?? 0) > rowCount && ` These are the first ${rowCount}.`,
      explainRow && " Select a row to see why.",
    ),
    createStaticTable("Rows with the largest errors", content, explainRow ? 10 : rowCount),
    createSourceNote(source),
  );
}
