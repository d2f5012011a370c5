/** The user's own table: drop it anywhere on the page or pick it, then choose its target. */

import { sendRequest } from "../shared/api.js";
import { h, replaceChildren } from "../shared/dom.js";
import { createSelect } from "../shared/fields.js";
import { showMessage } from "../shared/notice.js";

/** @import {PlaygroundCatalog, UploadedTable} from "./messages" */
/** @import {PlaygroundClient, PlaygroundComponent} from "./types" */

const LOCAL_INSTALL_MESSAGE = "Your own table needs the local install: run “glassnet lab”";

/**
 * @param {PlaygroundClient} client
 * @param {PlaygroundCatalog} catalog
 * @returns {PlaygroundComponent}
 */
export function createUploadPanel(client, { hasTables, maxTableBytes }) {
  /** @type {HTMLInputElement} */
  const fileInput = h("input", {
    type: "file",
    accept: ".csv,.tsv,.txt,.data,.gz,.parquet,.xlsx",
    onchange() {
      uploadFile(fileInput.files?.[0]);
      fileInput.value = "";
    },
  });
  const dropZone = hasTables
    ? h("label", { class: "drop-zone" }, fileInput, "Drop your CSV here, or pick it")
    : h("p", { class: "drop-zone" }, `${LOCAL_INSTALL_MESSAGE}.`);
  const targetSelect = createSelect("Target", [], (target) =>
    client.restart({ target, task: "auto", loss: "usual", axes: "" }),
  );
  const taskSelect = createSelect(
    "Predict",
    [
      ["classification", "A class"],
      ["regression", "A number"],
    ],
    (task) => client.restart({ task, loss: "usual" }),
  );
  const axisSelects = ["Across", "Up"].map((label, axis) =>
    createSelect(label, [], (input) => {
      const axes = [...(client.metadata?.table?.axes ?? [])];
      // Selecting the other axis's input swaps the two.
      if (axes[1 - axis] === Number(input)) axes.reverse();
      client.reopen({ axes: axes.with(axis, Number(input)).join() });
    }),
  );
  const notes = h("div", { class: "note" });
  const fields = [targetSelect, taskSelect, ...axisSelects].map(({ element }) => element);
  const tableSettings = h("div", { class: "stack", hidden: true }, ...fields, notes);

  /** @param {File | undefined} file */
  async function uploadFile(file) {
    if (!file) return;
    dropZone.classList.add("loading");
    try {
      if (!hasTables) throw new Error(LOCAL_INSTALL_MESSAGE);
      if (file.size > maxTableBytes) {
        throw new Error(
          `The table ${file.name} is over the playground's limit of ${maxTableBytes / 2 ** 20} MiB; “glassnet train” takes larger ones.`,
        );
      }
      const content = await readBase64(file);
      const uploaded = await sendRequest({ type: "UploadTable", name: file.name, content });
      await client.open(() => getTableQuery(client, uploaded));
    } catch (error) {
      showMessage(/** @type {Error} */ (error).message, client);
    }
    dropZone.classList.remove("loading");
  }

  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    dropZone.classList.add("dragging");
  });
  addEventListener("dragleave", () => dropZone.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    dropZone.classList.remove("dragging");
    uploadFile(event.dataTransfer?.files[0]);
  });

  return {
    element: h("div", { class: "stack" }, dropZone, tableSettings),
    render(_, { table, unitNames: [inputNames], examples }) {
      tableSettings.hidden = !table;
      if (!table) return;
      targetSelect.setOptions(table.columnTitles.map((name, index) => [String(index + 1), name]));
      targetSelect.setValue(String(table.target));
      taskSelect.element.hidden = !table.allowsTaskChoice;
      taskSelect.setValue(examples?.classNames ? "classification" : "regression");
      axisSelects.forEach((select, axis) => {
        select.element.hidden = inputNames.length === 1;
        select.setOptions(inputNames.map((name, index) => [String(index), name]));
        select.setValue(String(table.axes[axis]));
      });
      replaceChildren(notes, ...table.notes.map((note) => h("p", {}, note)));
    },
  };
}

/**
 * Return the query of the run that was waiting for this table, or else of a new run. A new run
 * keeps the network's shape, but not training settings that were chosen for other data.
 * @param {PlaygroundClient} client
 * @param {UploadedTable} uploaded
 */
function getTableQuery({ rejectedQuery, state, metadata }, { fingerprint, defaultTarget }) {
  const waitingQuery = [rejectedQuery, state?.query].find(
    (query) => new URLSearchParams(query).get("table") === fingerprint,
  );
  const newQuery = new URLSearchParams({
    data: "table",
    table: fingerprint,
    target: String(defaultTarget),
    split: "80",
    hidden: String(metadata?.settings.hidden),
    activation: String(metadata?.settings.activation),
  });
  return waitingQuery ?? newQuery.toString();
}

/**
 * @param {File} file
 * @returns {Promise<string>}
 */
function readBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(";base64,")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} can't be read`));
    reader.readAsDataURL(file);
  });
}
