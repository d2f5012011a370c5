/** Keeps a run's query string in the address bar and in the browser's history. */

/** Browsers ignore a page that rewrites its URL more than about 100 times in ten seconds. */
const RATE_WINDOW_MILLISECONDS = 10_000;
const MAX_WRITES_PER_WINDOW = 90;
const RETRY_MILLISECONDS = 100;

export class UrlWriter {
  /** @type {string | null} */
  #pendingQuery = null;
  #timer = 0;
  /** @type {number[]} */
  #writeTimes = [];
  #isPageKey;

  /** @param {(key: string) => boolean} isPageKey selects the keys that aren't the run's */
  constructor(isPageKey) {
    this.#isPageKey = isPageKey;
  }

  /** Return the run's part of a query string. */
  getRunQuery(search = location.search) {
    return this.#filterQuery(search, false);
  }

  /**
   * Put `query` in the current history entry, now or as soon as the rate limits allow.
   * @param {string} query
   */
  replaceEntry(query, minIntervalMilliseconds = 0) {
    this.cancelWrite();
    this.#pendingQuery = query;
    const now = performance.now();
    this.#writeTimes = this.#writeTimes.filter((time) => time > now - RATE_WINDOW_MILLISECONDS);
    if (
      this.#writeTimes.length < MAX_WRITES_PER_WINDOW &&
      now - (this.#writeTimes.at(-1) ?? -Infinity) >= minIntervalMilliseconds
    ) {
      return this.flushWrite();
    }
    const retry = () => this.replaceEntry(query, minIntervalMilliseconds);
    this.#timer = setTimeout(retry, RETRY_MILLISECONDS);
  }

  /**
   * Complete the current history entry, and add one for `query`.
   * @param {string} query
   */
  pushEntry(query) {
    this.flushWrite();
    this.#writeUrl("pushState", query);
  }

  flushWrite() {
    if (this.#pendingQuery !== null) this.#writeUrl("replaceState", this.#pendingQuery);
    this.cancelWrite();
  }

  cancelWrite() {
    clearTimeout(this.#timer);
    this.#pendingQuery = null;
  }

  /**
   * @param {"pushState" | "replaceState"} method
   * @param {string} query
   */
  #writeUrl(method, query) {
    const combined = [query, this.#filterQuery(location.search, true)].filter(Boolean).join("&");
    const search = combined && `?${combined}`;
    this.#writeTimes.push(performance.now());
    history[method](null, "", location.pathname + search);
    sessionStorage.setItem(location.pathname, search);
  }

  /**
   * @param {string} search
   * @param {boolean} keepsPageKeys
   */
  #filterQuery(search, keepsPageKeys) {
    const pairs = search.replace(/^\?/, "").split("&");
    return pairs
      .filter((pair) => pair && this.#isPageKey(pair.split("=")[0]) === keepsPageKeys)
      .join("&");
  }
}
