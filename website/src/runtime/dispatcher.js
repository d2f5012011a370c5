/** The page's side of `dispatch.worker.js`. */

import { enableOfflineUse } from "./offline.js";
import { ROOT_URL } from "./paths.js";
import { LoadingIndicator } from "./progress.js";

export class Dispatcher {
  /** @type {PromiseWithResolvers<any>[]} */
  #pending = [];
  /** @type {Error | undefined} */
  #failure;
  #indicator = new LoadingIndicator();
  #worker;

  /** @param {"lab" | "course"} name the module of `glassnet_site` that answers */
  constructor(name) {
    this.#worker = new Worker(new URL(WORKER_PATHS.dispatch, ROOT_URL), { type: "module", name });
    this.#worker.onerror = (event) => this.#fail(event.message ?? "its worker did not load");
    this.#worker.onmessage = ({ data }) => {
      if (data.type === "response") this.#pending.shift()?.resolve(JSON.parse(data.text));
      else if (data.type === "error") this.#pending.shift()?.reject(new Error(data.message));
      else if (data.type === "downloaded") this.#indicator.showStarting();
      else if (data.type === "failed") this.#fail(data.message);
      else this.#indicator.remove();
    };
    enableOfflineUse();
  }

  /**
   * A request made while Python loads waits for it.
   * @param {object} request
   * @returns {Promise<any>}
   */
  send(request) {
    if (this.#failure) return Promise.reject(this.#failure);
    const response = Promise.withResolvers();
    this.#pending.push(response);
    this.#worker.postMessage(JSON.stringify(request));
    return response.promise;
  }

  /** @param {string} cause */
  #fail(cause) {
    this.#worker.terminate();
    this.#failure = new Error(
      `Python did not start (${cause}). Check your connection and reload the page.`,
    );
    this.#indicator.showFailure();
    for (const { reject } of this.#pending.splice(0)) reject(this.#failure);
  }
}
