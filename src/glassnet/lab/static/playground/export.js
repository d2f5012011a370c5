/** Exporting a run: its model file, its rows, and the Python script that repeats it. */

import { sendRequest } from "../shared/api.js";
import { decodeBase64 } from "../shared/arrays.js";
import { h, setText } from "../shared/dom.js";
import { showMessage } from "../shared/notice.js";
import { createCopyButton } from "../shared/shell.js";

/** @import {ExportRun} from "./messages" */
/** @import {PlaygroundClient, PlaygroundComponent} from "./types" */

const DOWNLOAD_URL_LIFETIME_MILLISECONDS = 60_000;

/**
 * @param {PlaygroundClient} client
 * @returns {PlaygroundComponent}
 */
export function createExportPanel(client) {
  const [script, command] = [h("code"), h("code")];
  const rowsButton = h("button", { onclick: () => downloadFile("rows") }, "Download the rows");

  /** @param {ExportRun["kind"]} kind */
  async function downloadFile(kind) {
    // Any action reopens the run if the server no longer has it.
    if (!(await client.dispatch({ type: "Resume" }))) return;
    try {
      const { name, content } = await sendRequest({ type: "ExportRun", runId: client.runId, kind });
      const href = URL.createObjectURL(new Blob([decodeBase64(content)]));
      h("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_URL_LIFETIME_MILLISECONDS);
    } catch (error) {
      showMessage(/** @type {Error} */ (error).message, client);
    }
  }

  return {
    element: h(
      "div",
      { class: "stack" },
      h(
        "div",
        { class: "downloads" },
        h("button", { onclick: () => downloadFile("model") }, "Download the model"),
        rowsButton,
        h("span", { class: "note" }, "then ", command),
      ),
      h(
        "div",
        { class: "card-header" },
        h("h3", {}, "The same run in Python"),
        createCopyButton("Copy the code", () => script.textContent ?? ""),
      ),
      h("pre", { tabindex: 0, role: "group", "aria-label": "Python code" }, script),
    ),
    render(state, { table }) {
      rowsButton.hidden = !!table;
      setText(
        command,
        `glassnet predict playground.safetensors ${table ? "TABLE" : "playground.csv"}`,
      );
      setText(script, state.pythonScript);
    },
  };
}
