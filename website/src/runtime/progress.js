/** A progress bar for the runtime's download and start-up. */

import { h, setText } from "#lab/shared/dom.js";
import { PROGRESS_CHANNEL } from "./download.js";

const TOTAL_BYTES = Object.values(RUNTIME_FILES).reduce((total, { size }) => total + size, 0);

/** @param {number} byteCount */
function formatMegabytes(byteCount) {
  return (byteCount / 1e6).toFixed(1);
}

export class LoadingIndicator {
  #channel = new BroadcastChannel(PROGRESS_CHANNEL);
  #label = h("span", {}, "Loading Python…");
  #bar = h("progress", { max: TOTAL_BYTES, "aria-label": "Loading Python" });
  #element = h("aside", { class: "loading-indicator" }, this.#label, this.#bar);

  constructor() {
    /** @type {Map<string, number>} */
    const byteCounts = new Map();
    this.#channel.onmessage = ({ data }) => {
      byteCounts.set(data.path, data.byteCount);
      this.#bar.value = byteCounts.values().reduce((total, count) => total + count, 0);
      const amounts = [this.#bar.value, TOTAL_BYTES].map(formatMegabytes).join(" of ");
      setText(this.#label, `Loading Python: ${amounts} MB`);
    };
    document.body.append(this.#element);
  }

  showStarting() {
    this.#channel.close();
    this.#bar.removeAttribute("value");
    setText(this.#label, "Starting Python…");
  }

  showFailure() {
    this.#channel.close();
    setText(this.#label, "Python did not start.");
    this.#bar.replaceWith(
      h("button", { class: "quiet", onclick: () => location.reload() }, "Reload"),
    );
  }

  remove() {
    this.#channel.close();
    this.#element.remove();
  }
}
