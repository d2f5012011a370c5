/** Predict, then try: a guess opens the run that answers it. */

import { getById, h, replaceChildren } from "../shared/dom.js";

/** @import {RunState} from "../shared/messages" */
/** @import {Component} from "../shared/types" */
/** @import {LessonMetadata, Question} from "./messages" */

/**
 * @param {(query: string) => Promise<boolean>} openRun
 * @returns {Component<RunState, LessonMetadata>}
 */
export function createQuestions(openRun) {
  const element = h("div", { class: "questions" });
  return {
    element,
    render(_, { questions }) {
      if (element.firstChild) return;
      element.append(...questions.map((question) => createQuestionCard(question, openRun)));
    },
  };
}

/**
 * @param {Question} question
 * @param {(query: string) => Promise<boolean>} openRun
 */
function createQuestionCard({ prompt, options, answer, explanation, query }, openRun) {
  const outcome = h("p", { class: "outcome", "aria-live": "polite" });
  const buttons = options.map((option) =>
    h("button", { "aria-pressed": "false", onclick: () => submitGuess(option) }, option),
  );

  /** @param {string} option */
  async function submitGuess(option) {
    if (!(await openRun(query))) return;
    buttons.forEach((button) => (button.ariaPressed = String(button.textContent === option)));
    replaceChildren(
      outcome,
      h("b", {}, option === answer ? "Right. " : `The run says: ${answer}. `),
      explanation,
      h("a", { href: `?${query}`, onclick: showNetwork }, "See it in the network ↑"),
    );
  }

  /** @param {MouseEvent} event */
  async function showNetwork(event) {
    event.preventDefault();
    if (!(await openRun(query))) return;
    scrollTo({ top: 0 });
    const inspected = getById("diagram").querySelector("[aria-pressed=true]");
    if (inspected instanceof HTMLElement) inspected.focus();
  }

  const choices = h("div", { class: "options" }, ...buttons);
  return h("section", { class: "card stack question" }, h("h3", {}, prompt), choices, outcome);
}
