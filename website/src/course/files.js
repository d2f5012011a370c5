/** Saving text as a file, and reading the file that a learner picks. */

import { h } from "#lab/shared/dom.js";

export const PROGRAM_FILE_NAMES = { python: "mynet.py", javascript: "mynet.js" };
export const PROGRESS_FILE_NAME = "glassnet-course.json";
const MAX_FILE_BYTES = 2 ** 20;

/**
 * @param {string} fileName
 * @param {string} text
 */
export function downloadText(fileName, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Throws an Error whose message is for the user.
 * @param {File} file
 * @returns {Promise<{kind: "python" | "javascript" | "progress", text: string}>}
 */
export async function readCourseFile(file) {
  const extension = file.name.slice(file.name.lastIndexOf(".")).toLowerCase();
  /** @type {Record<string, "python" | "javascript" | "progress">} */
  const kinds = { ".py": "python", ".js": "javascript", ".cjs": "javascript", ".json": "progress" };
  if (!Object.hasOwn(kinds, extension)) {
    throw new Error(`${file.name} is not a .py program, a .js program or a .json progress file.`);
  }
  if (file.size > MAX_FILE_BYTES)
    throw new Error(`${file.name} is larger than the limit of 1 MiB.`);
  return { kind: kinds[extension], text: await file.text() };
}
