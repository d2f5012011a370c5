/** The headline metrics, and the results of the training checks. */

import { h } from "../shared/dom.js";
import { createNote } from "./components.js";
import { createFormatter, formatNumber, formatPercent } from "./format.js";

/** @import {Diagnostic, Evaluation, Metric} from "./messages" */

/** @type {Record<string, {title: string, definition: string}>} */
const METRICS = {
  accuracy: { title: "Accuracy", definition: "Rows with the correct class" },
  log_loss: { title: "Log loss", definition: "Lower is better" },
  roc_auc: { title: "ROC AUC", definition: "0.5 is chance, 1 is perfect" },
  rmse: { title: "RMSE", definition: "Root mean squared error" },
  mae: { title: "MAE", definition: "Mean absolute error" },
  r2: { title: "R²", definition: "Variance explained; 1 is perfect" },
};

/**
 * Return a function that formats a metric's value, baseline and interval.
 * @param {Metric} metric
 * @returns {(value: number | null) => string}
 */
export function createMetricFormatter({ name, value }) {
  if (name === "accuracy") return formatPercent;
  if (name === "log_loss") return (loss) => formatNumber(loss, 3);
  const isUnitScale = name === "roc_auc" || name === "r2";
  const format = isUnitScale ? createFormatter(1, 4) : createFormatter(Math.abs(value ?? 0));
  return (number) => (number === null ? "–" : format(number));
}

/** @param {Evaluation} evaluation */
export function createMetricsCard({ metrics, source, split, confusion }) {
  const tiles = metrics.map((metric) => {
    const format = createMetricFormatter(metric);
    const { title, definition } = METRICS[metric.name];
    return h(
      "div",
      {},
      h("dt", {}, h("b", {}, title), h("span", {}, definition)),
      h(
        "dd",
        { class: "figure" },
        h("strong", {}, format(metric.value)),
        h("span", { class: "change" }, `baseline ${format(metric.baseline)}`),
      ),
      metric.interval &&
        h("dd", { class: "note" }, `95% interval: ${metric.interval.map(format).join(" to ")}`),
    );
  });
  const baseline = confusion.length ? "the class frequencies" : "the mean";
  return h(
    "section",
    { class: "card metrics", "aria-label": "Metrics" },
    h("dl", {}, ...tiles),
    createNote(
      `From ${source}${split ? ` (split: ${split.replace(": ", "; ")})` : ""}. `,
      `The baseline uses no column, and always predicts ${baseline}.`,
    ),
  );
}

/**
 * @param {Diagnostic[]} diagnostics
 * @param {((member: number, epoch: number) => void) | null} openReplay
 */
export function createDiagnosticList(diagnostics, openReplay = null) {
  const items = diagnostics.map(({ status, title, evidence, advice, replayPosition }) =>
    h(
      "li",
      { class: `card ${status}` },
      h("h3", {}, title),
      h("p", {}, evidence),
      advice && h("p", {}, advice),
      replayPosition &&
        openReplay &&
        h(
          "button",
          { class: "quiet", onclick: () => openReplay(...replayPosition) },
          "Replay from there",
        ),
    ),
  );
  return h("ul", { class: "diagnostics", "aria-label": "Checks" }, ...items);
}
