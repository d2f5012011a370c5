/** Permutation importance and partial dependence. */

import { getMaxMagnitude } from "../shared/arrays.js";
import { createChart } from "../shared/chart.js";
import { h, replaceChildren, setText } from "../shared/dom.js";
import { createSelect } from "../shared/fields.js";
import {
  createBarList,
  createCard,
  createName,
  createNote,
  createPagedList,
  createSourceNote,
  createTableContent,
  createValueTable,
  getFeatureColumns,
} from "./components.js";
import {
  createDateAxis,
  createFormatter,
  formatColumnValue,
  formatPercent,
  formatPercentTick,
  formatSigned,
  MISSING_LABEL,
} from "./format.js";

/** @import {Options} from "../shared/fields.js" */
/** @import {ColumnSummary, Importances, PartialDependence, Summary} from "./messages" */

export const IMPORTANCE_TITLE = "Which columns matter";
export const DEPENDENCE_TITLE = "How the prediction changes with each column";
const IMPORTANCE_PAGE_SIZE = 12;

/**
 * @param {Summary} summary
 * @param {Importances} importances
 */
export function createImportanceCard(summary, { lossIncreases, source }) {
  const columns = getFeatureColumns(summary);
  const maxIncrease = getMaxMagnitude(lossIncreases.map(([, increase]) => increase));
  const entries = lossIncreases.map(([featureIndex, increase]) => ({
    name: columns[featureIndex].name,
    fraction: increase / maxIncrease,
    text: formatSigned(increase, createFormatter(maxIncrease)),
  }));
  return createCard(
    IMPORTANCE_TITLE,
    createNote(
      `Permutation importance: how much the ${summary.classNames.length ? "log loss" : "RMSE"} rises when a column is shuffled among the rows.`,
    ),
    createPagedList(entries, IMPORTANCE_PAGE_SIZE, "columns", (visible) =>
      createBarList(IMPORTANCE_TITLE, visible),
    ),
    createSourceNote(source),
  );
}

/**
 * @param {Summary} summary
 * @param {PartialDependence[]} dependences at least one; call `render` after adding more
 * @param {HTMLElement} [moreButton]
 */
export function createDependenceCard(summary, dependences, moreButton) {
  const { classNames, targetName } = summary;
  const columns = getFeatureColumns(summary);
  const [grid, description] = [h("div", { class: "multiples effects" }), createNote()];
  /** A class index, or -1 for the class that each column affects most. */
  let selectedOutput = classNames.length > 2 ? -1 : Math.max(classNames.length - 1, 0);
  /** @param {PartialDependence} dependence */
  const getOutput = (dependence) =>
    selectedOutput < 0 ? findMostAffectedOutput(dependence) : selectedOutput;
  /** @param {PartialDependence} dependence */
  const getMeans = (dependence) => dependence.meanPredictions[getOutput(dependence)];
  /** @param {PartialDependence} dependence */
  const getClassSuffix = (dependence) =>
    selectedOutput < 0 ? ` → ${classNames[getOutput(dependence)]}` : "";
  /** @type {(value: number) => string} */
  let format = formatPercent;

  const values = createValueTable("Mean prediction at each value", () => {
    const rows = dependences.flatMap((dependence) => {
      const column = columns[dependence.featureIndex];
      return getValueLabels(column, dependence).map((label, index) => [
        createName(column.name + getClassSuffix(dependence)),
        createName(label),
        format(getMeans(dependence)[index]),
      ]);
    });
    return createTableContent(["Column", "Value", "Mean prediction"], rows, (row) => row);
  });
  /** @type {Options} */
  const classOptions = classNames.map((name, index) => [String(index), name]);
  const classSelect = createSelect(
    "Probability of",
    classNames.length > 2 ? [["-1", "the most affected class"], ...classOptions] : classOptions,
    (index) => ((selectedOutput = Number(index)), render()),
  );
  classSelect.setValue(String(selectedOutput));

  function render() {
    // All columns share one scale, so that a weak one looks flat.
    const scaleValues = dependences.flatMap(getMeans);
    if (!classNames.length) format = createFormatter(getMaxMagnitude(scaleValues), 4);
    const className =
      selectedOutput < 0 ? "the most affected class (→)" : `“${classNames[selectedOutput]}”`;
    const quantity = classNames.length
      ? `probability of ${className}`
      : `prediction of “${targetName}”`;
    setText(
      description,
      `Partial dependence: the mean ${quantity} when one column is set to the same value in every row. It describes the model, not cause and effect.`,
    );
    replaceChildren(
      grid,
      ...dependences.map((dependence) => createFigure(dependence, scaleValues)),
    );
    values.refreshContent();
  }

  /** @param {PartialDependence} dependence @param {number[]} scaleValues */
  function createFigure(dependence, scaleValues) {
    const column = columns[dependence.featureIndex];
    const caption = h(
      "figcaption",
      {},
      h("b", {}, createName(column.name + getClassSuffix(dependence))),
    );
    const [label, y] = [`Mean prediction by ${column.name}`, getMeans(dependence)];
    if (!y.length) return h("figure", {}, caption, createNote("No value recurs in this table."));
    if (dependence.labels.length) {
      const [low, high] = [Math.min(0, ...scaleValues), Math.max(0, ...scaleValues)];
      const entries = getValueLabels(column, dependence).map((name, index) => ({
        name,
        fraction: (y[index] - low) / (high - low),
        text: format(y[index]),
      }));
      return h("figure", {}, caption, createBarList(label, entries));
    }
    const axis =
      column.kind === "date"
        ? createDateAxis(dependence.values)
        : { x: dependence.values, format: undefined };
    const chart = createChart(
      { label, height: 150 },
      {
        x: { format: axis.format },
        y: { values: scaleValues, format: classNames.length ? formatPercentTick : undefined },
        series: [{ x: axis.x, y, className: "" }],
      },
    );
    return h("figure", {}, caption, chart.element);
  }

  render();
  const element = createCard(
    DEPENDENCE_TITLE,
    description,
    classNames.length > 0 && classSelect.element,
    grid,
    moreButton,
    values.element,
    createSourceNote(dependences[0].source),
  );
  return { element, render };
}

/**
 * @param {ColumnSummary} column
 * @param {PartialDependence} dependence
 */
function getValueLabels(column, { labels, values }) {
  return [
    ...labels.map((label) => label || MISSING_LABEL),
    ...values.map((value) => formatColumnValue(column, value)),
  ];
}

/** @param {PartialDependence} dependence */
function findMostAffectedOutput({ meanPredictions }) {
  const ranges = meanPredictions.map((y) => Math.max(0, ...y) - Math.min(1, ...y));
  return ranges.indexOf(Math.max(...ranges));
}
