/** The model view: how good a model is, why it predicts what it does, and any update again. */

import { sendRequest } from "../shared/api.js";
import { getById, h } from "../shared/dom.js";
import { formatCount, formatSentence } from "../shared/format.js";
import { showMessage } from "../shared/notice.js";
import { renderShell } from "../shared/shell.js";
import { renderExplanation } from "./explanation.js";
import { renderOverview } from "./overview.js";
import { renderReplay } from "./replay.js";
import { isRowKey } from "./row-url.js";

/** @import {ColumnEncoding, Summary} from "./messages" */
/**
 * How one section sends the user to another.
 * @typedef {object} Navigation
 * @property {(rowNumber: number, isHeldOut: boolean) => void} explainRow
 * @property {(member: number, epoch: number) => void} openReplay
 */

const SECTION_STORAGE_KEY = "model-section";
const links = [...document.querySelectorAll(".section-links a")];
const sections = links.map((link) => getById(link.getAttribute("href")?.slice(1) ?? ""));
const [overviewSection, explanationSection, replaySection] = sections;
let getUrl = async () => location.href;

/** @param {Summary} summary */
function describeModel({ targetName, classNames, columns, members, trainingRowCount }) {
  const shapes = new Set(members.map(({ sizes }) => sizes.join(" → ")));
  const classes = classNames.length ? ` (${classNames.length} classes)` : "";
  return [
    `Predicts ${targetName}${classes} from ${columns.length ? formatCount(columns.length, "column") : "a sparse matrix"}`,
    trainingRowCount && `trained on ${formatCount(trainingRowCount, "row")}`,
    formatCount(members.length, "member") + (shapes.size === 1 ? ` of ${[...shapes]} units` : ""),
  ]
    .filter(Boolean)
    .join(" · ");
}

function markVisibleSection() {
  const visibleIndex = Math.max(
    0,
    sections.findLastIndex((section) => section.getBoundingClientRect().top < innerHeight / 2),
  );
  sessionStorage.setItem(SECTION_STORAGE_KEY, sections[visibleIndex].id);
  links.forEach((link, index) => (link.ariaCurrent = index === visibleIndex ? "location" : null));
}

/**
 * Scroll without adding a history entry.
 * @param {HTMLElement} section
 */
function scrollToSection(section) {
  section.scrollIntoView();
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
}

/** After a reload, return the section that was visible; otherwise the one that the URL is for. */
function getInitialSection() {
  const [entry] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  const id =
    entry.type === "reload" ? sessionStorage.getItem(SECTION_STORAGE_KEY) : location.hash.slice(1);
  const keys = [...new URLSearchParams(location.search).keys()];
  const linkedSection = keys.every(isRowKey) ? explanationSection : replaySection;
  return (
    sections.find((section) => section.id === id) ?? (keys.length ? linkedSection : overviewSection)
  );
}

/**
 * @param {Summary} summary
 * @param {ColumnEncoding[]} encodings
 */
async function renderPage(summary, encodings) {
  document.title = `${summary.fileName} · glassnet`;
  getById("heading").append(h("h1", {}, summary.fileName), h("p", {}, describeModel(summary)));
  overviewSection.append(
    ...summary.notes.map((note) => h("p", { class: "table-note" }, formatSentence(note))),
  );
  const initialSection = getInitialSection();
  /** @type {Navigation} */
  const navigation = {
    explainRow(rowNumber, isHeldOut) {
      explanation.selectRow(rowNumber, isHeldOut);
      scrollToSection(explanationSection);
    },
    openReplay(member, epoch) {
      replay?.openEpoch(member, epoch);
      scrollToSection(replaySection);
    },
  };
  const overviewRendered = renderOverview(overviewSection, summary, navigation);
  const explanation = renderExplanation(explanationSection, summary, encodings);
  const replay = renderReplay(replaySection, summary, navigation, overviewRendered);
  getUrl = () => explanation.waitUntilIdle().then(() => replay?.getUrl() ?? location.href);
  document.body.classList.remove("loading");
  markVisibleSection();
  addEventListener("scroll", markVisibleSection, { passive: true });
  await Promise.all([overviewRendered, explanation.waitUntilIdle()]);
  if (initialSection !== overviewSection && scrollY === 0) scrollToSection(initialSection);
}

renderShell("model", () => getUrl());
history.scrollRestoration = "manual";
links.forEach((link, index) =>
  link.addEventListener("click", (event) => {
    event.preventDefault();
    scrollToSection(sections[index]);
  }),
);
Promise.all([sendRequest({ type: "GetSummary" }), sendRequest({ type: "GetEncodings" })]).then(
  ([summary, encodings]) => renderPage(summary, encodings.columns),
  (error) => showMessage(error.message),
);
