/** A row's editable cells, each with the network inputs that it becomes and its contribution. */

import { getMaxMagnitude } from "../shared/arrays.js";
import { h, range, setText } from "../shared/dom.js";
import { createSelect } from "../shared/fields.js";
import { formatCount, formatFixed, formatSentence } from "../shared/format.js";
import { createTable } from "../shared/table.js";
import { createCard, createName, createNote, createTableContent } from "./components.js";
import { MISSING_LABEL } from "./format.js";
import { createHeatmapImage, quantizeValues } from "./heatmap.js";
import { createContributionFormatter, getContributionClass } from "./waterfall.js";

/** @import {ColumnEncoding, ColumnSummary, Explanation, MemberTrace, Summary} from "./messages" */

const MAX_CELL_LENGTH = 10_000;
const MAX_STRIP_CELLS = 64;
const ENCODING_NOTE =
  "“value” is the number, centered and scaled. “from a to b” rises from 0 at a to 1 at b, “is” marks a label and “has” a word; the training mean is then subtracted from these. “mean target” and “log count” describe the training rows with the same label.";

/**
 * @param {Summary} summary
 * @param {ColumnEncoding[]} encodings
 * @param {(featureIndex: number, text: string) => unknown} onEdit
 */
export function createCellList({ columns, members }, encodings, onEdit) {
  const inputTable = createTable("Inputs from this column");
  const inputPanel = h(
    "div",
    { class: "input-panel results" },
    inputTable.element,
    members[0].curves && createNote(ENCODING_NOTE),
  );
  /** @type {MemberTrace | undefined} */
  let trace;
  /** @type {ColumnSummary | null} */
  let expandedColumn = null;

  const items = columns.map((column) => {
    const encoding = encodings[column.featureIndex];
    const control = createCellControl(column, encoding, (text) =>
      onEdit(column.featureIndex, text),
    );
    const image = createHeatmapImage();
    const contribution = h("span");
    const message = h("p", { class: "cell-message", hidden: true });
    const label = `${formatCount(encoding.inputs.length, "input")} from ${column.name}`;
    const expandButton = h(
      "button",
      {
        class: "expander results",
        "aria-label": label,
        title: label,
        "aria-expanded": "false",
        onclick: () => expandColumn(expandedColumn === column ? null : column),
      },
      image.element,
    );
    const name = h("span", { class: "label" }, column.name);
    const element = h("li", {}, name, control.element, expandButton, contribution, message);
    return { column, encoding, control, image, contribution, message, expandButton, element };
  });

  /** @param {ColumnSummary | null} column */
  function expandColumn(column) {
    expandedColumn = column;
    inputPanel.remove();
    for (const item of items) {
      item.expandButton.ariaExpanded = String(item.column === column);
      if (item.column === column) item.element.append(inputPanel);
    }
    renderInputs();
  }

  function renderInputs() {
    if (!expandedColumn || !trace) return;
    const { encodedInputs, inputScales, activations } = trace;
    // Of a text's many tokens, those that are present come first.
    const isText = expandedColumn.kind === "text";
    const inputs = encodings[expandedColumn.featureIndex].inputs.toSorted(([a], [b]) =>
      isText ? encodedInputs[b] - encodedInputs[a] : 0,
    );
    const [headers, lists] = inputScales.length
      ? [
          ["Encoded", "× learned scale", "= input"],
          [encodedInputs, inputScales, activations[0]],
        ]
      : [["Encoded"], [encodedInputs]];
    inputTable.setContent(
      createTableContent(["Input", ...headers], inputs, ([index, label]) => [
        createName(label),
        ...lists.map((values) => formatFixed(values[index])),
      ]),
    );
  }

  const header = h(
    "li",
    { class: "header", "aria-hidden": "true" },
    ...["Column", "Cell", "Inputs", "Contribution"].map((text) => h("span", {}, text)),
  );
  return {
    element: createCard(
      "Cells",
      createNote("Each cell is encoded as a strip of network inputs. Select one for its numbers."),
      h("ul", { class: "cells" }, header, ...items.map(({ element }) => element)),
    ),
    /** @param {number} inputIndex expands the column that this input comes from */
    expandInput(inputIndex) {
      const item = items.find(({ encoding }) => encoding.inputs.some(([i]) => i === inputIndex));
      expandColumn(item?.column ?? null);
      item?.element.scrollIntoView({ block: "nearest" });
    },
    /**
     * @param {Explanation} explanation
     * @param {Record<number, string>} edits
     */
    render({ cells, prediction }, edits) {
      for (const { column, control, message, element } of items) {
        const { text, note, error } = cells[column.featureIndex];
        control.setValue(edits[column.featureIndex] ?? text);
        control.element.ariaInvalid = String(!!error);
        element.classList.toggle("edited", column.featureIndex in edits);
        message.hidden = !(error || note);
        message.classList.toggle("negative", !!error);
        setText(message, formatSentence(error || note));
      }
      if (!prediction) return;
      const inputs = (trace = prediction.trace).activations[0];
      const [maxInput, format] = [getMaxMagnitude(inputs), createContributionFormatter(prediction)];
      for (const { column, encoding, image, contribution } of items) {
        const values = downsampleValues(encoding.inputs.map(([index]) => inputs[index]));
        if (values.length) image.setCells(quantizeValues(values, values.length, maxInput));
        const value = prediction.contributions.values[column.featureIndex];
        contribution.className = `contribution results ${getContributionClass(format(value))}`;
        setText(contribution, format(value));
      }
      renderInputs();
    },
  };
}

/**
 * Keep the largest magnitude of each run of values, so that a text's few tokens stay visible.
 * @param {number[]} values
 */
function downsampleValues(values) {
  const stride = Math.ceil(values.length / MAX_STRIP_CELLS) || 1;
  return range(Math.ceil(values.length / stride)).map((index) =>
    values
      .slice(index * stride, (index + 1) * stride)
      .reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a)),
  );
}

/**
 * A list of all labels, or else a text field.
 * @param {ColumnSummary} column
 * @param {ColumnEncoding} encoding
 * @param {(text: string) => unknown} onEdit
 * @returns {{element: HTMLElement, setValue: (text: string) => void}}
 */
function createCellControl({ name, kind }, { levels, hasMoreLevels }, onEdit) {
  if (kind === "category" && !hasMoreLevels) {
    const { element, setValue } = createSelect(
      name,
      levels.map((level) => [level, level || MISSING_LABEL]),
      onEdit,
    );
    return { element: /** @type {HTMLElement} */ (element.querySelector("select")), setValue };
  }
  /** @type {HTMLInputElement} */
  const element = h("input", {
    type: "text",
    "aria-label": name,
    placeholder: MISSING_LABEL,
    maxlength: MAX_CELL_LENGTH,
    autocomplete: "off",
    oninput: () => onEdit(element.value),
  });
  return {
    element,
    setValue(text) {
      // Assigning the same text would move the caret.
      if (element.value !== text) element.value = text;
    },
  };
}
