/** The contents of the Result region. Program output is only ever inserted as text. */

import { h } from "#lab/shared/dom.js";
import { STAGES } from "./stages.js";

/** @import {Example, Language, StageResult} from "./types" */

const MAX_OUTPUT_LENGTH = 2000;

/** @param {string} text */
export function renderMessage(text, isPending = false) {
  return [h("p", { class: isPending ? "note pending" : "note" }, text)];
}

/**
 * What to do before a stage's first check.
 * @param {number} stage
 * @param {Language} language
 */
export function renderInstructions(stage, language) {
  const hint = {
    python: 'Read a field as `request["bias"]`, and return a dict, as in `return {"z": z}`.',
    javascript: "The fields are its parameters. Return an object, as in `return { z }`.",
  }[language];
  const task = `Fill in the function for stage ${stage}, then press Check.`;
  return [renderSentence(stage === 1 ? `${task} ${hint}` : task)];
}

/**
 * @param {StageResult} result
 * @param {string} nextStageUrl
 */
export function renderResult(result, nextStageUrl) {
  const { stage, status, case_count: caseCount, failed_count: failedCount, example } = result;
  const headline = {
    passed: `Stage ${stage} passed`,
    failed: `Stage ${stage} failed`,
    "not-started": `Stage ${stage} is not started`,
  }[status];
  const counts =
    status === "passed"
      ? `All ${caseCount} cases are right.`
      : `${failedCount} of ${caseCount} cases failed.`;
  const nextLink =
    stage < STAGES.length
      ? h("a", { class: "button", href: nextStageUrl, "data-stage": stage + 1 }, "Next stage →")
      : h("a", { class: "button", href: "../playground/" }, "On to the playground →");
  const mistakeIds = [...result.mistakes, ...result.format_mistakes];
  return [
    h(
      "div",
      { class: `verdict ${status}` },
      h("strong", {}, headline),
      h("span", { class: "note" }, counts),
      status === "passed" && nextLink,
    ),
    mistakeIds.length > 0 &&
      h("ul", { class: "mistakes" }, ...mistakeIds.map((id) => h("li", {}, h("code", {}, id)))),
    ...result.explanation.map(renderSentence),
    example && renderExample(example),
  ];
}

/** @param {string} sentence has its code in backticks */
function renderSentence(sentence) {
  const parts = sentence.split(/`([^`]+)`/);
  return h("p", {}, ...parts.map((part, index) => (index % 2 ? h("code", {}, part) : part)));
}

/** @param {Example} example */
function renderExample({ description, request, expected, stdout, stderr, worked_solution }) {
  const refusal = "Nothing: write “error” to standard error, and exit with code 1.";
  return h(
    "div",
    { class: "example", "aria-live": "off" },
    renderBlock(`Request: ${description}`, request),
    renderBlock("The right answer", expected || refusal, "half"),
    renderBlock("Your answer", stdout || "Nothing", "half"),
    stderr !== "" && renderBlock("Your standard error", stderr),
    worked_solution.length > 0 &&
      h(
        "div",
        { class: "block" },
        h("h3", {}, "Worked solution"),
        h("pre", {}, worked_solution.join("\n")),
      ),
  );
}

/**
 * @param {string} title
 * @param {string} text only its end is shown if it is long
 */
function renderBlock(title, text, className = "") {
  const shown = text.length > MAX_OUTPUT_LENGTH ? `…${text.slice(-MAX_OUTPUT_LENGTH)}` : text;
  return h(
    "div",
    { class: `block ${className}` },
    h("h3", {}, title),
    h("pre", { tabindex: shown.split("\n").length > 12 && 0 }, shown.trimEnd()),
  );
}
