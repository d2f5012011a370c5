/** Choosing the rows: a toy set with its noise and split, or the user's own table. */

import { getClassColor, getCssColor } from "../shared/colors.js";
import { resetCanvas, h, observeRestyle, setText } from "../shared/dom.js";
import { createUploadPanel } from "./upload.js";

/** @import {PlaygroundCatalog, ToySetPreview} from "./messages" */
/** @import {PlaygroundClient, PlaygroundComponent} from "./types" */

const THUMBNAIL_SIZE = 44;

/**
 * @param {PlaygroundClient} client
 * @param {PlaygroundCatalog} catalog
 * @returns {PlaygroundComponent}
 */
export function createDataPanel(client, catalog) {
  const { toySets } = catalog;
  const radios = toySets.map(({ name, title }) =>
    h("input", {
      type: "radio",
      name: "data",
      value: name,
      "aria-label": title,
      onchange: () =>
        client.restart({
          data: name,
          loss: "usual",
          table: "",
          target: "0",
          task: "auto",
          axes: "",
        }),
    }),
  );
  const options = toySets.map((toySet, index) =>
    h("label", { title: toySet.title }, radios[index], ...createThumbnail(toySet)),
  );
  const selectionLabel = h("span", { class: "note" });
  const noise = createPercentSlider("Noise", 0, 50, (value) => client.restart({ noise: value }));
  const split = createPercentSlider("Train on", 10, 90, (value) =>
    client.restart({ split: value }),
  );
  const table = createUploadPanel(client, catalog);

  return {
    element: h(
      "div",
      { class: "stack" },
      h("div", { class: "card-header" }, h("h2", {}, "Data"), selectionLabel),
      h("div", { class: "toy-sets", role: "radiogroup", "aria-label": "Toy set" }, ...options),
      noise.element,
      split.element,
      table.element,
    ),
    render(state, metadata) {
      const toySet = toySets.find(({ name }) => name === metadata.settings.data);
      for (const radio of radios) radio.checked = radio.value === toySet?.name;
      setText(selectionLabel, toySet?.title ?? metadata.table?.name ?? "");
      noise.setValue(metadata.settings.noise);
      split.setValue(metadata.settings.split);
      noise.element.hidden = !toySet;
      split.element.hidden = !!toySet?.isGate;
      table.render(state, metadata);
    },
  };
}

/** @param {ToySetPreview} toySet */
function createThumbnail({ points, targets, hasClasses, isGate, title }) {
  const canvas = h("canvas");
  observeRestyle(canvas, () => {
    const context = resetCanvas(canvas, THUMBNAIL_SIZE, THUMBNAIL_SIZE);
    points.forEach(([x, y], row) => {
      const target = targets[row];
      const [radius, yOffset] = isGate ? [3.5, 0.14] : [hasClasses ? 1.1 : 2.2, 0];
      const scale = isGate ? 0.65 : 1;
      context.fillStyle = hasClasses
        ? getCssColor(getClassColor(target))
        : getCssColor(target > 0 ? "positive" : "negative", Math.abs(target));
      context.beginPath();
      context.arc(
        (0.5 + (x * scale) / 2) * THUMBNAIL_SIZE,
        (0.5 - yOffset - (y * scale) / 2) * THUMBNAIL_SIZE,
        radius,
        0,
        2 * Math.PI,
      );
      context.fill();
    });
  });
  return [canvas, isGate && h("span", { "aria-hidden": "true" }, title.split(" ")[0])];
}

/**
 * @param {string} label
 * @param {number} min
 * @param {number} max
 * @param {(value: string) => unknown} onChange
 */
function createPercentSlider(label, min, max, onChange) {
  const valueLabel = h("b");
  /** @type {HTMLInputElement} */
  const slider = h("input", {
    type: "range",
    min,
    max,
    step: 5,
    "aria-label": label,
    oninput: () => setText(valueLabel, `${slider.value}%`),
    onchange: () => onChange(slider.value),
  });
  return {
    element: h("label", { class: "field" }, h("span", {}, label), slider, valueLabel),
    /** @param {unknown} value */
    setValue(value) {
      slider.value = String(value);
      setText(valueLabel, `${value}%`);
    },
  };
}
