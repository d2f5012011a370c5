/** The course page: one stage's explanation beside the editor, the result and the boundary. */

import { getById, replaceChildren, setText } from "#lab/shared/dom.js";
import { BoundaryPanel } from "./boundary.js";
import { Checker } from "./checker.js";
import { Editor } from "./editor.js";
import { downloadText, PROGRAM_FILE_NAMES, PROGRESS_FILE_NAME, readCourseFile } from "./files.js";
import { renderInstructions, renderMessage, renderResult } from "./result.js";
import { STAGES } from "./stages.js";
import { CourseStorage, LANGUAGES, parseProgress } from "./storage.js";

/** @import {CourseData, Language} from "./types" */

const STATUS_LABELS = { passed: "passed", failed: "failed", "not-started": "" };

/** @type {CourseData} */
const { starters, limits } = PAGE_DATA;
const storage = new CourseStorage(() =>
  showNotice("This browser is not saving your work. Download it before you close the page."),
);
const checker = new Checker(limits);
const boundaryPanel = new BoundaryPanel(checker);
const editor = new Editor(getById("editor"), {
  onChange: (source) => storage.setProgram(language, source),
  onSubmit: () => checkStages([stage]),
});
const languageForm = /** @type {HTMLFormElement} */ (getById("language"));

let stage = 1;
/** @type {Language} */
let language = "python";
/** Aborted when a check is superseded by another check or another stage. */
let checkController = new AbortController();

/** @param {string} message an empty one clears the notice */
function showNotice(message) {
  setText(getById("course-notice"), message);
}

/** @param {number} stageNumber */
function getStageUrl(stageNumber, stageLanguage = language) {
  return `?stage=${stageNumber}&language=${stageLanguage}`;
}

/** Show the stage and language that the URL names. Each defaults to that of the last visit. */
function showLocation() {
  const query = new URLSearchParams(location.search);
  const requestedStage = query.get("stage") ?? storage.get("stage") ?? "1";
  const requestedLanguage = query.get("language") ?? storage.get("language") ?? "python";
  stage = STAGES[Number(requestedStage) - 1] ? Number(requestedStage) : 1;
  language = LANGUAGES.find((name) => name === requestedLanguage.toLowerCase()) ?? "python";
  showNotice("");
  if (stage !== Number(requestedStage)) {
    showNotice(`The link's stage must be from 1 to ${STAGES.length}. This is stage 1.`);
  } else if (language !== requestedLanguage.toLowerCase()) {
    showNotice("The link's language must be python or javascript. This is Python.");
  }
  history.replaceState(null, "", getStageUrl(stage));
  storage.set("stage", String(stage));
  storage.set("language", language);

  for (const article of document.querySelectorAll("article")) {
    article.hidden = article.id !== `stage-${stage}`;
  }
  document.title = `${getById(`stage-${stage}`).querySelector("h1")?.textContent} · glassnet`;
  getById("explanation").scrollTop = 0;
  /** @type {RadioNodeList} */ (languageForm.elements.namedItem("language")).value = language;
  setText(getById("download-program"), `Download ${PROGRAM_FILE_NAMES[language]}`);
  showStoredWork();
  editor.revealStage(stage);

  checkController.abort();
  getById("result").ariaBusy = "false";
  replaceChildren(getById("result"), ...renderInstructions(stage, language));
  boundaryPanel.show(stage);
  checker.prepareRunner(language);
}

function showStoredWork() {
  editor.show(language, storage.getProgram(language) ?? starters[language]);
  showProgress();
}

function showProgress() {
  getById("stages")
    .querySelectorAll("a")
    .forEach((link, index) => {
      const status = storage.getStatus(language, index + 1);
      link.href = getStageUrl(index + 1);
      link.className = status;
      link.ariaCurrent = index + 1 === stage ? "step" : null;
      link.ariaLabel = `Stage ${index + 1}: ${STAGES[index].title} ${STATUS_LABELS[status]}`.trim();
    });
}

/** @param {string} url */
function navigate(url) {
  history.pushState(null, "", url);
  showLocation();
}

/**
 * Check stages in order, and show the result of the first that does not pass, or else of the last.
 * @param {number[]} stageNumbers
 */
async function checkStages(stageNumbers) {
  checkController.abort();
  const { signal } = (checkController = new AbortController());
  const program = { language, source: editor.source };
  const region = getById("result");
  region.ariaBusy = "true";
  boundaryPanel.show(stage);
  try {
    for (const stageNumber of stageNumbers) {
      replaceChildren(region, ...renderMessage(`Checking stage ${stageNumber}…`, true));
      const result = await checker.checkStage(program, stageNumber, signal);
      storage.setStatus(program.language, stageNumber, result.status);
      showProgress();
      signal.throwIfAborted();
      if (result.status === "passed" && stageNumber !== stageNumbers.at(-1)) continue;
      if (stageNumber !== stage) navigate(getStageUrl(stageNumber));
      replaceChildren(region, ...renderResult(result, getStageUrl(stageNumber + 1)));
      // A program that had to be stopped would only time out again.
      if (!result.wasKilled) boundaryPanel.show(stageNumber, program);
      break;
    }
  } catch (error) {
    if (signal.aborted) return;
    replaceChildren(region, ...renderMessage(/** @type {Error} */ (error).message));
  }
  region.ariaBusy = "false";
}

/** @param {File} file */
async function openFile(file) {
  const { kind, text } = await readCourseFile(file);
  const question = `Replace your saved work with ${file.name}?`;
  if (kind === "progress") {
    const progress = parseProgress(text);
    if (!progress) throw new Error(`${file.name} is not a progress file from this page.`);
    if (!confirm(question)) return;
    storage.importProgress(progress);
    showLocation();
  } else if (confirm(question)) {
    storage.setProgram(kind, text);
    navigate(getStageUrl(stage, kind));
  }
}

getById("check").onclick = () => checkStages([stage]);
getById("check-all").onclick = () => checkStages(STAGES.map((_, index) => index + 1));
getById("download-program").onclick = () =>
  downloadText(PROGRAM_FILE_NAMES[language], editor.source);
getById("download-progress").onclick = () =>
  downloadText(PROGRESS_FILE_NAME, storage.exportProgress());
getById("reset-program").onclick = () => {
  if (confirm("Replace your program with the starter?")) editor.show(language, starters[language]);
};
const fileInput = /** @type {HTMLInputElement} */ (getById("file"));
getById("open-file").onclick = () => fileInput.click();
fileInput.onchange = async () => {
  const file = fileInput.files?.[0];
  if (file) await openFile(file).catch((error) => showNotice(error.message));
  fileInput.value = "";
};
languageForm.onchange = () =>
  navigate(
    getStageUrl(stage, /** @type {Language} */ (new FormData(languageForm).get("language"))),
  );

// Stage links keep the page, and with it the running interpreters.
document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a[data-stage]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigate(getStageUrl(Number(link.getAttribute("data-stage"))));
  scrollTo(0, 0);
  getById("explanation").focus({ preventScroll: true });
});
addEventListener("popstate", showLocation);
// Another tab's edits appear here, so that neither tab overwrites them with older text.
addEventListener("storage", showStoredWork);

showLocation();
