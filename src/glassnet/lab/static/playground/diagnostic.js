/** The text above the diagram: a diagnostic with its remedy, and what the last phase did. */

import { sendRequest } from "../shared/api.js";
import { h, setText } from "../shared/dom.js";
import { createNarration } from "../shared/narration.js";

/** @import {Dispatch} from "../shared/types" */
/** @import {Diagnostic, PlaygroundMetadata, Remedy} from "./messages" */
/** @import {PlaygroundClient, PlaygroundComponent} from "./types" */

const INSTRUCTIONS =
  "Each tile pictures one unit's output over the whole input plane, and each edge is a weight. Step runs one phase of one batch, and any edge or tile opens its arithmetic.";

/**
 * @param {PlaygroundClient} client
 * @param {Dispatch} dispatch
 * @param {(query: string) => unknown} openAndPlay
 * @returns {PlaygroundComponent}
 */
export function createCommentary(client, dispatch, openAndPlay) {
  const [panel, narration] = [
    createDiagnosticPanel(client, dispatch, openAndPlay),
    createNarration(),
  ];
  const status = h("b");
  const instructions = h("p", { class: "narration" }, status, ` ${INSTRUCTIONS}`);
  const element = h("div", { class: "commentary" }, panel.element, narration.element, instructions);
  return {
    element,
    render(state, metadata) {
      const isStepping = !client.isPlaying && state.completedPhaseCount > 0;
      element.ariaLive = state.stopped ? "polite" : "off";
      instructions.hidden = !!state.diagnostic || isStepping;
      narration.element.hidden = !isStepping || (!!state.diagnostic && state.nextPhase === 0);
      setText(status, client.isPlaying ? "Training." : "Press Play to train.");
      if (!narration.element.hidden) narration.render(state, metadata);
      panel.render(state, metadata);
    },
  };
}

/**
 * @param {PlaygroundClient} client
 * @param {Dispatch} dispatch
 * @param {(query: string) => unknown} openAndPlay
 * @returns {PlaygroundComponent}
 */
function createDiagnosticPanel(client, dispatch, openAndPlay) {
  /** @type {Diagnostic | null} */
  let diagnostic = null;
  /** @type {{metadata?: PlaygroundMetadata, key?: string, remedy?: Remedy | null}} */
  let search = {};
  const [title, evidence, outcome] = [h("b"), h("span"), h("span", { class: "note" })];
  const remedyButton = h("button", {
    onclick: () => search.remedy && openAndPlay(search.remedy.query),
  });
  const seekButton = h("button", {
    onclick: () => dispatch({ type: "Seek", updateCount: diagnostic?.referenceUpdate ?? 0 }),
  });
  const inspectButton = h("button", { onclick: inspectEvidence }, "Inspect it");
  const element = h(
    "section",
    { class: "diagnostic", "aria-label": "Finding", hidden: true },
    h("p", {}, title, " ", evidence),
    h("div", {}, seekButton, inspectButton, remedyButton, outcome),
  );

  function inspectEvidence() {
    if (!diagnostic?.focus) return;
    // A unit's evidence is its present score, but the displayed batch is from before the update.
    if (diagnostic.focus.kind === "unit" && client.state?.nextPhase === 0)
      dispatch({ type: "Step" });
    dispatch({ type: "SetFocus", focus: diagnostic.focus });
  }

  /** @param {Diagnostic["kind"]} kind */
  async function findRemedy(kind) {
    const ownSearch = search;
    try {
      while (search === ownSearch && search.remedy === undefined) {
        const status = await sendRequest({ type: "FindRemedy", runId: client.runId, kind });
        if (!status.isPending) ownSearch.remedy = status.remedy;
      }
      renderRemedy();
    } catch {
      // The next action reports the failure, or reopens the run and starts another search.
      if (search === ownSearch) search = {};
    }
  }

  function renderRemedy() {
    const { remedy } = search;
    remedyButton.hidden = !remedy;
    element.ariaBusy = String(remedy === undefined);
    setText(remedyButton, remedy?.label ?? "");
    setText(
      outcome,
      remedy === undefined
        ? "Trying some changes…"
        : (remedy?.outcome ?? "No simple change was found that fixes this."),
    );
  }

  return {
    element,
    render(state, metadata) {
      diagnostic = state.diagnostic;
      element.hidden = !diagnostic;
      if (!diagnostic) return;
      const query = new URLSearchParams(state.query);
      const key = [diagnostic.kind, query.get("rate"), query.get("edits")].join();
      if (metadata !== search.metadata || key !== search.key) {
        search = { metadata, key };
        findRemedy(diagnostic.kind);
      }
      renderRemedy();
      element.dataset.kind = diagnostic.kind;
      setText(title, diagnostic.title);
      setText(evidence, diagnostic.evidence);
      setText(seekButton, `Go to update ${diagnostic.referenceUpdate?.toLocaleString("en")}`);
      seekButton.hidden = diagnostic.referenceUpdate === null;
      inspectButton.hidden = diagnostic.focus === null;
    },
  };
}
