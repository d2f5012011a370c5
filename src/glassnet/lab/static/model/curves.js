/** Each member's training and validation loss by epoch. */

import { createChart } from "../shared/chart.js";
import { h } from "../shared/dom.js";
import { formatSignificant } from "../shared/format.js";
import { ACTIVATION_NAMES } from "../shared/network.js";
import {
  createCard,
  createPagedList,
  createPlaceholder,
  createTableContent,
  createValueTable,
} from "./components.js";

import { formatNumber } from "./format.js";

/** @import {MemberSummary, Summary, TrainingCurves} from "./messages" */
/** @typedef {MemberSummary & TrainingCurves & {index: number}} TrainedMember */

const TITLE = "Training curves";

/**
 * @param {Summary} summary
 * @param {((member: number, epoch: number) => void) | null} openReplay
 */
export function createCurvesCard(summary, openReplay) {
  const members = summary.members.flatMap((member, index) =>
    member.curves ? [{ ...member, ...member.curves, index }] : [],
  );
  members.sort((a, b) => b.weight - a.weight);
  if (!members.length) {
    return createCard(TITLE, createPlaceholder("this model has no record of its training"));
  }
  const losses = members
    .flatMap(({ trainLoss, validationLoss }) => [...trainLoss, ...validationLoss])
    .filter((loss) => loss > 0)
    .sort((a, b) => a - b);
  const y = { values: [...losses.slice(0, 1), ...losses.slice(-1)], allowsLog: true };

  /** @param {TrainedMember} member */
  function createFigure({
    index,
    trainLoss,
    validationLoss,
    savedEpoch,
    sizes,
    activations,
    weight,
  }) {
    const title = `Member ${index + 1}`;
    const epochs = trainLoss.map((_, epoch) => epoch + 1);
    const series = [
      { x: epochs, y: trainLoss, className: "training" },
      { x: epochs, y: validationLoss, className: "validation" },
    ];
    const chart = createChart(
      {
        label: `${title}: training and validation loss after each epoch`,
        height: members.length > 2 ? 150 : 220,
      },
      { x: { title: "Epoch", isCount: true }, y, series, cursor: savedEpoch },
    );
    const activation = sizes.length > 2 ? `${ACTIVATION_NAMES[activations[0]]} · ` : "";
    const replayAttributes = {
      class: "link",
      "aria-label": `Replay member ${index + 1}`,
      onclick: () => openReplay?.(index, savedEpoch),
    };
    const caption = h(
      "figcaption",
      {},
      h("b", {}, title),
      h("small", {}, weight ? `weight ${formatNumber(100 * weight, 2)}%` : "not used"),
      openReplay && h("button", replayAttributes, "Replay"),
      h("span", {}, `${activation}saved epoch ${savedEpoch} of ${epochs.length}`),
    );
    return h("figure", {}, caption, chart.element);
  }

  const unit = summary.classNames.length ? "Log loss" : "½ error², in standard deviations";
  return createCard(
    TITLE,
    h(
      "p",
      { class: "legend" },
      h("span", { class: "line-key" }, "Training rows"),
      h("span", { class: "line-key validation" }, "Validation rows"),
      h(
        "span",
        {},
        `${unit}. The vertical line is the saved epoch, which the validation rows chose.`,
      ),
    ),
    createPagedList(members, innerWidth < 640 ? 2 : 8, "members", (visible) =>
      h("div", { class: "multiples", "data-count": visible.length }, ...visible.map(createFigure)),
    ),
    createValueTable("Loss after each epoch", () => getLossTableContent(members)).element,
  );
}

/** @param {TrainedMember[]} members */
function getLossTableContent(members) {
  const rows = members.flatMap(({ index, trainLoss, validationLoss, savedEpoch }) =>
    trainLoss.map((loss, epoch) => [
      String(index + 1),
      `${epoch + 1 === savedEpoch ? "saved: " : ""}${epoch + 1}`,
      formatSignificant(loss),
      formatSignificant(validationLoss[epoch]),
    ]),
  );
  return createTableContent(["Member", "Epoch", "Training", "Validation"], rows, (row) => row);
}
