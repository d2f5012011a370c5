/** One tab's run: sends its actions in order, renders each response, and keeps the URL current. */

import { ApiError, sendRequest } from "./api.js";
import { clearMessage, showMessage } from "./notice.js";
import { UrlWriter } from "./url-writer.js";

/** @import {Action, RunMetadata, RunState} from "./messages" */
/**
 * URL values by key, or a function that computes them once the earlier jobs are done.
 * @template Metadata
 * @typedef {Record<string, string> | ((metadata: Metadata) => Record<string, string>)} Changes
 */

/** The URL keys that aren't settings. */
export const POSITION_KEYS = ["update", "phase", "edits", "focus", "row"];
/** Of several consecutive jobs of one of these types, only the last is sent. */
const COALESCED_TYPES = ["Seek", "SetLearningRate"];
/** These don't depend on the run's position, so they interrupt a long seek. */
const INTERRUPTING_TYPES = ["Seek", "Reset", "OpenRun"];
const PLAYBACK_URL_INTERVAL_MILLISECONDS = 500;

/**
 * @template {RunState} [State=RunState]
 * @template {RunMetadata} [Metadata=RunMetadata]
 */
export class RunClient {
  /** @type {State | undefined} */
  state;
  /** @type {Metadata | undefined} */
  metadata;
  runId = Math.random().toString(36).slice(2);
  /** Set during playback, when the URL is written less often. */
  isPlaying = false;
  errorCount = 0;
  /** The last query that the user navigated to, but that couldn't be opened. */
  rejectedQuery = "";

  #viewName;
  #render;
  #urlWriter;
  /** @type {string[]} */
  #queuedTypes = [];
  #queue = Promise.resolve(true);
  /**
   * The query of the current history entry, until its run is open. Meanwhile `state` belongs to
   * another entry, and must not be written to this one.
   * @type {{query: string} | null}
   */
  #pendingEntry = null;
  /** The current entry holds `rejectedQuery`. It stays, and the next change adds a new one. */
  #isEntryRejected = false;

  /**
   * @param {string} viewName
   * @param {(state: State, metadata: Metadata) => void} render
   * @param {object} [options]
   * @param {(key: string) => boolean} [options.isPageKey] URL keys to ignore and preserve
   */
  constructor(viewName, render, { isPageKey = () => false } = {}) {
    this.#viewName = viewName;
    this.#render = render;
    this.#urlWriter = new UrlWriter(isPageKey);
  }

  /** Whether no job is queued, so that `state` reflects the user's last action. */
  get isIdle() {
    return this.#queuedTypes.length === 0;
  }

  /** Open the URL's run. If that fails, open the run that this tab last had, or else a new one. */
  async start() {
    const storedQuery = this.#urlWriter.getRunQuery(
      sessionStorage.getItem(location.pathname) ?? "",
    );
    addEventListener("popstate", () => {
      const query = this.#urlWriter.getRunQuery();
      const isCurrent = !this.#pendingEntry && !this.#isEntryRejected;
      if (isCurrent && this.isIdle && query === this.state?.query) return;
      this.#urlWriter.cancelWrite();
      this.#pendingEntry = { query };
      this.#enqueueJob("OpenRun", async () => {});
    });
    addEventListener("pagehide", () => this.#urlWriter.flushWrite());
    this.#pendingEntry = { query: this.#urlWriter.getRunQuery() };
    if (await this.#enqueueJob("OpenRun", async () => {})) return;
    await this.#enqueueJob("OpenRun", async () => {
      if (!this.state) await this.#openRun(storedQuery).catch(() => this.#openRun(""));
    });
  }

  /**
   * Resolves to whether it succeeded. If not, the user has been told and the run is unchanged.
   * @param {Action} action
   */
  dispatch(action) {
    return this.#enqueueJob(action.type, async () => {
      if (COALESCED_TYPES.includes(action.type) && this.#queuedTypes[0] === action.type) return;
      await this.#applyAction(action);
      // A message must outlast the next frame of playback.
      if (action.type !== "Play") clearMessage(this);
      if (this.state?.warning) showMessage(this.state.warning, this);
    });
  }

  /**
   * Replace the run. The browser's Back button returns to the old one.
   * @param {string | (() => string)} query or a function that computes it after the earlier jobs
   */
  open(query) {
    return this.#enqueueJob("OpenRun", async () => {
      await this.#openRun(typeof query === "string" ? query : query(), true);
      clearMessage(this);
      if (this.state?.warning) showMessage(this.state.warning, this);
    });
  }

  /**
   * Open the present run with some URL values changed.
   * @param {Changes<Metadata>} changes
   * @param {string[]} omittedKeys
   */
  reopen(changes, omittedKeys = []) {
    return this.open(() => {
      const query = new URLSearchParams(this.state?.query);
      if (omittedKeys.includes("edits") && query.get("edits")?.includes(":rate:")) {
        query.set("rate", String(this.state?.learningRate));
      }
      for (const key of omittedKeys) query.delete(key);
      const metadata = /** @type {Metadata} */ (this.metadata);
      const values = typeof changes === "function" ? changes(metadata) : changes;
      for (const [key, value] of Object.entries(values)) query.set(key, value);
      return query.toString();
    });
  }

  /**
   * Start again with some settings changed. An edited learning rate is kept.
   * @param {Changes<Metadata>} changes
   */
  restart(changes) {
    return this.reopen(changes, POSITION_KEYS);
  }

  /** Resolve to the page's URL, once it includes every action so far. */
  async getUrl() {
    await this.#queue;
    if (this.#isEntryRejected && this.state) this.#writeQuery(this.state.query, true);
    this.#urlWriter.flushWrite();
    return location.href;
  }

  rerender() {
    if (this.state && this.metadata) this.#render(this.state, this.metadata);
  }

  /**
   * @param {string} type
   * @param {() => Promise<void>} job
   */
  #enqueueJob(type, job) {
    this.#queuedTypes.push(type);
    document.body.dataset.busy = "true";
    this.#queue = this.#queue.then(async () => {
      this.#queuedTypes.shift();
      try {
        await this.#openPendingEntry();
        await job();
        const isInterrupted = () => this.#queuedTypes.some((t) => INTERRUPTING_TYPES.includes(t));
        while (this.state?.seekTarget && !isInterrupted()) {
          await this.#applyAction({ type: "Resume" });
        }
        return true;
      } catch (error) {
        showMessage(/** @type {Error} */ (error).message, this);
        this.errorCount++;
        this.rerender(); // controls that show a rejected value return to the run's own
        return false;
      } finally {
        document.body.dataset.busy = String(!this.isIdle);
      }
    });
    return this.#queue;
  }

  /** If the lab is unreachable, the entry stays pending and the next job tries again. */
  async #openPendingEntry() {
    const entry = this.#pendingEntry;
    if (!entry) return;
    try {
      await this.#openRun(entry.query);
    } catch (error) {
      const isUnreachable = error instanceof ApiError && error.code === "unreachable";
      if (!isUnreachable && entry === this.#pendingEntry) {
        [this.#pendingEntry, this.#isEntryRejected, this.rejectedQuery] = [null, true, entry.query];
      }
      throw error;
    }
    if (entry !== this.#pendingEntry) return;
    [this.#pendingEntry, this.#isEntryRejected] = [null, false];
    clearMessage(this);
    this.#writeQuery(this.state?.query ?? "", false);
  }

  /** @param {string} query */
  async #openRun(query, addsEntry = false) {
    const request = { view: this.#viewName, runId: this.runId, query };
    const { metadata, state } = await sendRequest({ type: "OpenRun", ...request });
    const previousQuery = this.#isEntryRejected ? this.rejectedQuery : this.state?.query;
    this.metadata = /** @type {Metadata} */ (metadata);
    this.#setState(/** @type {State} */ (state));
    if (!addsEntry) return;
    if (query === this.rejectedQuery) [this.#isEntryRejected, this.rejectedQuery] = [false, ""];
    this.#writeQuery(state.query, query !== previousQuery && state.query !== previousQuery);
  }

  /** @param {Action} action */
  async #applyAction(action) {
    const send = () => sendRequest({ type: "ApplyAction", runId: this.runId, action });
    const previousQuery = this.state?.query ?? "";
    const { state, discardedWork } = await send().catch(async (error) => {
      if (error.code !== "run-not-open") throw error;
      // The server has restarted, or has evicted this run. The query rebuilds it.
      await this.#openRun(previousQuery);
      while (this.state?.seekTarget) await this.#applyAction({ type: "Resume" });
      return send();
    });
    this.#setState(/** @type {State} */ (state.isPartial ? { ...this.state, ...state } : state));
    if (state.query !== previousQuery) this.#writeQuery(state.query, discardedWork);
  }

  /** @param {State} state */
  #setState(state) {
    this.state = state;
    this.rerender();
    document.body.classList.remove("loading");
  }

  /**
   * @param {string} query
   * @param {boolean} addsEntry
   */
  #writeQuery(query, addsEntry) {
    if (this.#pendingEntry) return;
    if (addsEntry || this.#isEntryRejected) this.#urlWriter.pushEntry(query);
    else
      this.#urlWriter.replaceEntry(query, this.isPlaying ? PLAYBACK_URL_INTERVAL_MILLISECONDS : 0);
    this.#isEntryRejected = false;
  }
}
