/** The page of `glassnet report`: the overview's cards, from embedded results, for any reader. */

import { getById, h } from "../shared/dom.js";
import { formatCount, formatSentence } from "../shared/format.js";
import {
  createCalibrationCard,
  createCommonErrorsCard,
  createConfusionCard,
  createThresholdCard,
} from "./classification.js";
import { createDependenceCard, createImportanceCard } from "./column-effects.js";
import { createCard, createName, getFeatureColumns } from "./components.js";
import {
  createErrorPercentilesCard,
  createScatterCard,
  createSegmentsCard,
  createWorstRowsCard,
} from "./errors.js";
import { formatPercent } from "./format.js";
import { createDiagnosticList, createMetricFormatter, createMetricsCard } from "./metrics.js";

/** @import {Child} from "../shared/dom.js" */
/** @import {Report} from "./messages" */

const MAX_LISTED_CLASSES = 5;
const MAX_LISTED_COLUMNS = 60;
const MAX_PAIRED_NAME_LENGTH = 12;
const MAX_KEY_COLUMNS = 3;
/** The summary names a column only if it has this fraction of the largest importance. */
const MIN_RELATIVE_IMPORTANCE = 0.05;

/** @param {string[]} names */
function formatQuotedList(names, type = /** @type {Intl.ListFormatType} */ ("conjunction")) {
  return new Intl.ListFormat("en-GB", { type }).format(names.map((name) => `“${name}”`));
}

/** @param {Report} report */
function describeTask({ summary: { targetName, classNames, columns } }) {
  const inputs = columns.length ? ` from ${formatCount(columns.length, "column")}` : "";
  if (!classNames.length) return `The model predicts the number “${targetName}”${inputs}.`;
  const classes =
    classNames.length > MAX_LISTED_CLASSES
      ? `one of ${classNames.length} classes`
      : formatQuotedList(classNames, "disjunction");
  return `The model predicts “${targetName}”, which is ${classes},${inputs}.`.replace(/,\.$/, ".");
}

/** @param {Report} report */
function describeQuality({ evaluation: { metrics, source } }) {
  const metric = metrics.find(({ name }) => name === "accuracy" || name === "mae") ?? metrics[0];
  const [value, baseline] = [metric.value, metric.baseline].map(createMetricFormatter(metric));
  const result =
    metric.name === "accuracy"
      ? [
          "it is correct ",
          h("b", {}, value),
          ` of the time; always predicting the commonest class gives ${baseline}.`,
        ]
      : [
          "it is off by ",
          h("b", {}, value),
          ` on average; always predicting the mean is off by ${baseline}.`,
        ];
  return [` On ${source}, `, ...result];
}

/** @param {Report} report */
function describeRanking({ summary: { classNames }, evaluation: { metrics } }) {
  const auc = metrics.find(({ name }) => name === "roc_auc")?.value ?? null;
  if (auc === null) return null;
  return ` It ranks a “${classNames[1]}” row above a “${classNames[0]}” row in ${formatPercent(auc)} of such pairs.`;
}

/** @param {Report} report */
function describeKeyColumns({ summary, importances }) {
  const increases = importances?.lossIncreases.slice(0, MAX_KEY_COLUMNS) ?? [];
  const names = increases
    .filter(([, increase]) => increase > 0 && increase >= MIN_RELATIVE_IMPORTANCE * increases[0][1])
    .map(([featureIndex]) => getFeatureColumns(summary)[featureIndex].name);
  return names.length > 0 && ` It relies most on ${formatQuotedList(names)}.`;
}

/** @param {Report} report */
function createHeader(report) {
  const { summary, diagnostics } = report;
  const failures = diagnostics.filter(({ status }) => status === "failed");
  const verdict = failures.length
    ? `Needs attention: ${failures.map(({ title }) => title.toLowerCase()).join("; ")}`
    : `${formatCount(diagnostics.length, "check")} passed`;
  return h(
    "header",
    {},
    h("p", { class: "eyebrow" }, "Model report"),
    h("h1", {}, `Predicting ${summary.targetName}`),
    h(
      "p",
      { class: "lead" },
      describeTask(report),
      ...describeQuality(report),
      describeRanking(report),
      describeKeyColumns(report),
    ),
    h("p", { class: `verdict ${failures.length ? "failed" : "passed"}` }, verdict),
    ...summary.notes.map((note) => h("p", { class: "table-note" }, formatSentence(note))),
  );
}

/** @param {string[]} items */
function formatTruncatedList(items) {
  const omittedCount = items.length - MAX_LISTED_COLUMNS;
  return (
    items.slice(0, MAX_LISTED_COLUMNS).join(", ") +
    (omittedCount > 0 ? ` and ${omittedCount} more` : "")
  );
}

/** @param {Report} report */
function createDetailsCard({ summary, version, errorAnalysis }) {
  const { fileName, members, trainingRowCount, columns, ignoredColumns, table } = summary;
  const kindTitles = { number: "Numbers", date: "Dates", category: "Categories", text: "Text" };
  const networkCount = members.filter(({ weight }) => weight > 0).length;
  const networks =
    networkCount > 1
      ? `An average of ${networkCount} neural networks (members)`
      : "A neural network";
  const training = trainingRowCount ? `, trained on ${formatCount(trainingRowCount, "row")}` : "";
  const contents = errorAnalysis?.details
    ? "It includes values of single rows."
    : "It holds no table rows.";
  const entries = [
    ["Model", `${networks}${training}, in ${fileName}`],
    ...Object.entries(kindTitles).map(([kind, title]) => [
      title,
      formatTruncatedList(columns.filter((column) => column.kind === kind).map(({ name }) => name)),
    ]),
    [
      "Not used",
      formatTruncatedList(ignoredColumns.map(({ name, reason }) => `${name} (${reason})`)),
    ],
    [
      "This report",
      `Made by glassnet ${version}${table ? ` with ${table.name}` : ""}. ${contents}`,
    ],
  ];
  const items = entries.flatMap(([term, text]) =>
    text ? [h("dt", {}, term), h("dd", {}, createName(text))] : [],
  );
  return createCard("Details", h("dl", { class: "details" }, ...items));
}

/**
 * Returns null if `content` has no element. The heading stays on the page of the first element.
 * @param {string} title
 * @param {Child[]} content
 */
function createSection(title, ...content) {
  const [first, ...rest] = content.filter(Boolean);
  if (!first) return null;
  const opening = h("div", { class: "section-opening" }, h("h2", {}, title), first);
  return h("section", { class: "report-section", "aria-label": title }, opening, ...rest);
}

/** @param {Report} report */
function createErrorCards({ summary, evaluation, errorAnalysis }) {
  /** @param {Child[]} cards */
  const createPair = (...cards) => h("div", { class: "pair" }, ...cards);
  const classCount = summary.classNames.length;
  if (!classCount) {
    return [
      createErrorPercentilesCard(evaluation),
      errorAnalysis && createScatterCard(errorAnalysis),
    ];
  }
  const [confusion, calibration] = [
    createConfusionCard(evaluation),
    createCalibrationCard(summary, evaluation),
  ];
  if (classCount <= 3) return [createPair(confusion, calibration)];
  const commonErrors = createCommonErrorsCard(summary, evaluation);
  const fitsInPair = summary.classNames.every((name) => name.length <= MAX_PAIRED_NAME_LENGTH);
  return commonErrors && fitsInPair
    ? [createPair(commonErrors, calibration), confusion]
    : [commonErrors, confusion, calibration];
}

/** @param {Report} report */
function renderReport(report) {
  const { summary, evaluation, errorAnalysis, importances, partialDependences } = report;
  const sections = [
    createSection(
      "How well it predicts",
      createMetricsCard(evaluation),
      createDiagnosticList(report.diagnostics),
      createThresholdCard(summary, evaluation),
    ),
    createSection(
      "What drives it",
      importances && createImportanceCard(summary, importances),
      partialDependences.length > 0 && createDependenceCard(summary, partialDependences).element,
    ),
    createSection(
      "Where it makes errors",
      ...createErrorCards(report),
      errorAnalysis && createSegmentsCard(summary, errorAnalysis),
      errorAnalysis && createWorstRowsCard(summary, errorAnalysis),
    ),
    createSection("About the model", createDetailsCard(report)),
  ];
  getById("content").replaceChildren(createHeader(report), ...sections.filter((s) => s !== null));
}

renderReport(JSON.parse(getById("report").textContent ?? ""));
