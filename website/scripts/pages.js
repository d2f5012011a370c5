/** Writes the four HTML pages, each with one script and one style sheet at relative URLs. */

import fs from "node:fs";
import path from "node:path";
import { VIEWS } from "../src/views.js";
import { renderExplanations, renderStageLinks } from "./explanations.js";
import { computeHash, LAB_DIRECTORY, SOURCE_DIRECTORY, writeFile } from "./files.js";

/** @import {Bundler} from "./bundle.js" */

/** The lesson and the playground are the local lab's own pages. */
const PAGE_DIRECTORIES = {
  home: path.join(SOURCE_DIRECTORY, "home"),
  course: path.join(SOURCE_DIRECTORY, "course"),
  lesson: path.join(LAB_DIRECTORY, "lesson"),
  playground: path.join(LAB_DIRECTORY, "playground"),
};
const ASSET_TAG =
  /<link rel="stylesheet" href="(.+?)" \/>|<script type="module" src="(.+?)"><\/script>/g;
const ICON_TAG = /<link rel="icon" .*?\/>/;
const SLOT = /<!-- slot: ([\w-]+) -->/g;

/**
 * @param {Bundler} bundler
 * @param {Record<string, unknown>} constants
 * @param {Record<string, unknown>} pageData by page name
 */
export async function writePages(bundler, constants, pageData) {
  const icon = fs.readFileSync(path.join(LAB_DIRECTORY, "icon.svg"));
  const iconPath = `assets/icon-${computeHash([icon])}.svg`;
  writeFile(path.join(bundler.siteDirectory, iconPath), icon);

  for (const [name, directory] of Object.entries(PAGE_DIRECTORIES)) {
    const html = fs.readFileSync(path.join(directory, "index.html"), "utf8");
    const sourcePaths = [...html.matchAll(ASSET_TAG)].map(([, href, src]) => {
      const url = href ?? src;
      return url.startsWith("static/")
        ? path.join(LAB_DIRECTORY, "..", url)
        : path.join(directory, url);
    });
    const { script, styleSheet } = await bundler.bundle(
      `assets/${name}-[hash]`,
      [...sourcePaths, path.join(SOURCE_DIRECTORY, "site.css")],
      { ...constants, PAGE_DATA: pageData[name] },
    );
    const root = name === "home" ? "./" : "../";
    const head = `<link rel="icon" href="${root}${iconPath}" />
    <link rel="stylesheet" href="${root}${styleSheet}" />
    <script type="module" src="${root}${script}"></script>`;
    /** @type {Record<string, () => string>} */
    const slots = {
      header: () => renderHeader(name, root, iconPath),
      "stage-links": renderStageLinks,
      explanations: renderExplanations,
    };
    writeFile(
      path.join(bundler.siteDirectory, name === "home" ? "" : name, "index.html"),
      html
        .replace(ASSET_TAG, "")
        .replace(ICON_TAG, head)
        .replace(SLOT, (_, slot) => slots[slot]()),
    );
  }
}

/**
 * @param {string} pageName
 * @param {string} root the relative URL of the site's root
 * @param {string} iconPath
 */
function renderHeader(pageName, root, iconPath) {
  const links = VIEWS.map(({ name, title }) => {
    const current = name === pageName ? ' aria-current="page"' : "";
    return `<a href="${root}${name}/"${current}>${title}</a>`;
  });
  return `<header class="top">
      <a class="brand" href="${root}" aria-label="glassnet">
        <img src="${root}${iconPath}" alt="" width="24" height="24" /><span>glassnet</span>
      </a>
      <nav aria-label="Views">${links.join("")}</nav>
    </header>`;
}
