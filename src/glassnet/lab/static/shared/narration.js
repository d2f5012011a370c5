/** A few words on what the last phase did. */

import { h, replaceChildren } from "./dom.js";
import { formatCount, formatFixed } from "./format.js";

/** @import {RunState} from "./messages" */
/** @import {Component} from "./types" */

/** @returns {Component} */
export function createNarration() {
  const element = h("p", { class: "narration" });
  return {
    element,
    render(state, metadata) {
      const [summary, details] = getPhaseDescription(state, metadata.hasSampleWeights);
      replaceChildren(element, h("b", {}, summary), ` ${details}`);
    },
  };
}

/**
 * @param {RunState} state
 * @param {boolean} isWeighted
 */
function getPhaseDescription({ completedPhaseCount, batch, heatmaps, parameterCount }, isWeighted) {
  const rows =
    batch.size <= 4
      ? new Intl.ListFormat("en").format(batch.rowNames)
      : formatCount(batch.size, "row");
  switch (completedPhaseCount) {
    case 1:
      return [
        `Forward sent ${rows} through the network.`,
        "Each unit weighed its inputs, added its bias and passed the result on. Next, Loss scores the answers.",
      ];
    case 2:
      return [
        `Loss compared each answer with the truth: ${formatFixed(batch.loss)} on average${isWeighted ? ", with each row's weight" : ""}.`,
        "A confident wrong answer costs most. Next, Backward finds each parameter's part in it.",
      ];
    case 3:
      return [
        "Backward traced the error to each parameter.",
        "A gradient ∇ says how fast the loss would rise if that parameter rose. A delta δ says the same of a unit's score z. Nothing has moved yet.",
      ];
    case 4:
      return [
        `Update ${batch.update} moved ${batch.changedParameterCount.toLocaleString("en")} of ${formatCount(parameterCount, "parameter")}.`,
        "Pick one to see why it moved as it did. Next, Forward computes a new batch's predictions; weights stay fixed.",
      ];
    default:
      return [
        "Forward computes this batch's predictions; weights stay fixed.",
        `Press Step to run it. ${heatmaps ? "A tile pictures one unit's value for every input. " : ""}Pick any weight, bias or unit to follow its arithmetic.`,
      ];
  }
}
