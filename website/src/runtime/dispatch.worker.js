/**
 * Answers each message with `glassnet_site.NAME.dispatch`, where NAME is the worker's name.
 * Requests and responses are JSON text, and responses keep the order of their requests.
 */

import { startPyodide } from "./pyodide.js";

/** @type {Promise<(request: string) => string>} */
const loading = startPyodide(() => postMessage({ type: "downloaded" })).then(
  (pyodide) => pyodide.pyimport(`glassnet_site.${self.name}`).dispatch,
);
loading.then(
  () => postMessage({ type: "ready" }),
  (error) => postMessage({ type: "failed", message: String(error) }),
);

addEventListener("message", async ({ data }) => {
  try {
    postMessage({ type: "response", text: (await loading)(data) });
  } catch (error) {
    console.error(error);
    postMessage({ type: "error", message: String(error).trim().split("\n").at(-1) });
  }
});
