/** The learner's programs and progress, in localStorage and as a file. */

import { STAGES } from "./stages.js";

/** @import {Language, Progress, Status} from "./types" */

const PREFIX = "glassnet.course.";
/** @type {Language[]} */
export const LANGUAGES = ["python", "javascript"];
const STATUSES = ["passed", "failed", "not-started"];

export class CourseStorage {
  /**
   * Values that localStorage refused. They last until the page is closed.
   * @type {Map<string, string>}
   */
  #unsaved = new Map();
  #onWriteError;

  /** @param {() => void} onWriteError called when storage is full or blocked */
  constructor(onWriteError) {
    this.#onWriteError = onWriteError;
  }

  /** @param {string} key */
  get(key) {
    try {
      return this.#unsaved.get(key) ?? localStorage.getItem(PREFIX + key);
    } catch {
      return null;
    }
  }

  /**
   * @param {string} key
   * @param {string} value
   */
  set(key, value) {
    try {
      localStorage.setItem(PREFIX + key, value);
      this.#unsaved.delete(key);
    } catch {
      if (!this.#unsaved.size) this.#onWriteError();
      this.#unsaved.set(key, value);
    }
  }

  /** @param {Language} language */
  getProgram(language) {
    return this.get(`${language}.program`);
  }

  /**
   * @param {Language} language
   * @param {string} source
   */
  setProgram(language, source) {
    this.set(`${language}.program`, source);
  }

  /**
   * @param {Language} language
   * @param {number} stage
   */
  getStatus(language, stage) {
    return /** @type {Status} */ (this.get(`${language}.stage.${stage}`) ?? "not-started");
  }

  /**
   * @param {Language} language
   * @param {number} stage
   * @param {Status} status
   */
  setStatus(language, stage, status) {
    this.set(`${language}.stage.${stage}`, status);
  }

  /** Return both languages' programs and statuses as JSON text. */
  exportProgress() {
    const entries = LANGUAGES.map((language) => [
      language,
      {
        program: this.getProgram(language),
        statuses: STAGES.map((_, index) => this.getStatus(language, index + 1)),
      },
    ]);
    return JSON.stringify(Object.fromEntries(entries), null, 2);
  }

  /** @param {Progress} progress a language that it has no program for stays as it is */
  importProgress(progress) {
    for (const language of LANGUAGES) {
      const { program, statuses } = progress[language];
      if (program === null) continue;
      this.setProgram(language, program);
      statuses.forEach((status, index) => this.setStatus(language, index + 1, status));
    }
  }
}

/**
 * Parse what `exportProgress` returned. Any other text gives undefined.
 * @param {string} text
 * @returns {Progress | undefined}
 */
export function parseProgress(text) {
  try {
    /** @type {Progress} */
    const progress = JSON.parse(text);
    const isValid = LANGUAGES.map((language) => progress[language]).every(
      ({ program, statuses }) =>
        (program === null || typeof program === "string") &&
        statuses.length === STAGES.length &&
        statuses.every((status) => STATUSES.includes(status)),
    );
    return isValid ? progress : undefined;
  } catch {
    return undefined;
  }
}
