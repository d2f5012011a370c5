/** Renders the stages' pages in docs/course/ as HTML, with their formulas typeset by KaTeX. */

import fs from "node:fs";
import path from "node:path";
import { tex } from "@mdit/plugin-tex";
import katex from "katex";
import MarkdownIt from "markdown-it";
import { STAGES } from "../src/course/stages.js";
import { findFiles, PROJECT_DIRECTORY } from "./files.js";

const DOCS_DIRECTORY = path.join(PROJECT_DIRECTORY, "docs/course");
/** From this heading on, a page is about the local install. */
const LOCAL_SECTION = /^## In glassnet$/m;
const RUN_EXAMPLE = /^\$ echo '(.*)' \| glassnet run\n(.*)\n$/s;

const markdown = new MarkdownIt().use(tex, { mathFence: true, render: renderFormula });
const { escapeHtml } = markdown.utils;
const { rules } = markdown.renderer;
const renderFence = /** @type {NonNullable<typeof rules.fence>} */ (rules.fence);

rules.fence = (tokens, index, ...rest) => {
  const example = RUN_EXAMPLE.exec(tokens[index].content);
  if (!example) return renderFence(tokens, index, ...rest);
  return renderBlock("Standard input", example[1]) + renderBlock("Standard output", example[2]);
};
// On a narrow screen these scroll, which a keyboard can only do if they take focus.
rules.table_open = () => '<div class="table-frame" tabindex="0"><table>';
rules.table_close = () => "</table></div>";
rules.link_open = (tokens, index) => {
  const href = String(tokens[index].attrGet("href"));
  const stage = /^(\d)-[\w-]+\.md/.exec(href)?.[1];
  if (stage) return `<a href="?stage=${stage}" data-stage="${stage}">`;
  // Other pages of the manual are not on the site, so their links become plain text.
  return href.startsWith("https:") ? `<a href="${escapeHtml(href)}" rel="noreferrer">` : "<a>";
};

/**
 * @param {string} source TeX
 * @param {boolean} displayMode
 */
function renderFormula(source, displayMode) {
  // GitHub's other inline form is $`…`$.
  const html = katex.renderToString(source.replace(/^`(.*)`$/s, "$1"), { displayMode });
  return displayMode ? `<div class="formula" tabindex="0">${html}</div>` : html;
}

/**
 * @param {string} title
 * @param {string} text
 */
function renderBlock(title, text) {
  return `<div class="block"><h3>${title}</h3><pre>${escapeHtml(text)}</pre></div>`;
}

export function renderExplanations() {
  const fileNames = findFiles(DOCS_DIRECTORY, ["[1-9]-*.md"]);
  const articles = STAGES.map(({ lessonQuery, lessonPhase, lessonText }, index) => {
    const source = fs.readFileSync(path.join(DOCS_DIRECTORY, fileNames[index]), "utf8");
    return `<article id="stage-${index + 1}" ${index ? "hidden" : ""}>
      ${markdown.render(source.split(LOCAL_SECTION)[0])}
      <a class="lesson-link" href="../lesson/?${escapeHtml(lessonQuery)}">
        <b>See it in the lesson's ${lessonPhase} phase →</b>${escapeHtml(lessonText)}
      </a>
    </article>`;
  });
  return articles.join("");
}

export function renderStageLinks() {
  const items = STAGES.map(({ title }, index) => {
    const stage = index + 1;
    return `<li><a href="?stage=${stage}" data-stage="${stage}"><b>${stage}</b><span>${title}</span></a></li>`;
  });
  return `<ol>${items.join("")}</ol>`;
}
