/** The controls for the network's shape and for how it trains. Most of them restart the run. */

import { h, range, replaceChildren } from "../shared/dom.js";
import { createSelect, createNumberField } from "../shared/fields.js";
import { ACTIVATION_NAMES } from "../shared/network.js";

/** @import {PlaygroundClient, PlaygroundComponent} from "./types" */

const [MAX_LAYERS, MAX_UNITS] = [6, 32];
const STRENGTHS = [0.00001, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10];

/** @param {number[]} numbers */
const toOptions = (numbers) =>
  numbers.map((n) => /** @type {[string, string]} */ ([`${n}`, `${n}`]));

/**
 * @param {PlaygroundClient} client
 * @param {string} key
 * @param {string} label
 * @param {[string, string][]} options
 */
function createSettingSelect(client, key, label, options) {
  return { key, ...createSelect(label, options, (value) => client.restart({ [key]: value })) };
}

/**
 * @param {PlaygroundClient} client
 * @returns {PlaygroundComponent}
 */
export function createTrainingPanel(client) {
  const rate = createSelect("Learning rate", toOptions([0, ...STRENGTHS]), (value) =>
    client.dispatch({ type: "SetLearningRate", value: Number(value) }),
  );
  const loss = createSettingSelect(client, "loss", "Loss", []);
  const strength = createSettingSelect(client, "strength", "Strength", toOptions(STRENGTHS));
  const seed = createNumberField("Seed", { min: 0, max: 999_999, step: 1 }, (value) =>
    client.restart({ seed: String(value) }),
  );
  const selects = [
    createSettingSelect(client, "optimizer", "Optimizer", [
      ["sgd", "Gradient descent"],
      ["momentum", "Momentum"],
      ["adam", "Adam"],
    ]),
    createSettingSelect(client, "batch", "Batch size", [
      ...toOptions([1, 2, 4, 10, 20, 30, 50, 100]),
      ["5000", "All"],
    ]),
    loss,
    createSettingSelect(client, "penalty", "Penalty", [
      ["none", "None"],
      ["l1", "L1"],
      ["l2", "L2"],
    ]),
    strength,
    createSettingSelect(client, "start", "Start", [
      ["random", "Random weights"],
      ["zero", "All zero"],
    ]),
  ];
  /** @type {[string, string][]} */
  const losses = [
    ["squared-error", "Squared error"],
    ["binary-cross-entropy", "Binary cross-entropy"],
    ["cross-entropy", "Cross-entropy"],
  ];
  return {
    element: h(
      "div",
      { class: "stack form" },
      h("h2", {}, "Training"),
      ...[rate, ...selects].map(({ element }) => element),
      h("label", { class: "field" }, h("span", {}, "Seed"), seed.element),
    ),
    render(state, { settings, loss: name, examples }) {
      rate.setValue(String(state.learningRate));
      seed.setValue(Number(settings.seed));
      loss.setOptions(examples?.classNames ? losses : losses.slice(0, 1));
      for (const { key, setValue } of selects)
        setValue(key === "loss" ? name : String(settings[key]));
      strength.element.hidden = settings.penalty === "none";
    },
  };
}

/**
 * @param {PlaygroundClient} client
 * @param {[key: string, label: string][]} features
 * @returns {PlaygroundComponent}
 */
export function createNetworkPanel(client, features) {
  /** @param {(sizes: number[]) => number[]} change */
  const changeHiddenSizes = (change) =>
    client.restart((metadata) => {
      const sizes = metadata.unitNames.slice(1, -1).map((names) => names.length);
      return { hidden: change(sizes).slice(0, MAX_LAYERS).join() || "none" };
    });
  const layers = range(MAX_LAYERS).map((layer) =>
    createNumberField(`Units in layer ${layer + 1}`, { min: 1, max: MAX_UNITS, step: 1 }, (units) =>
      changeHiddenSizes((sizes) => sizes.map((size, index) => (index === layer ? units : size))),
    ),
  );
  const emptyLabel = h("span", {}, "none");
  const removeButton = h(
    "button",
    {
      "aria-label": "Remove a layer",
      onclick: () => changeHiddenSizes((sizes) => sizes.slice(0, -1)),
    },
    "−",
  );
  const addButton = h(
    "button",
    {
      "aria-label": "Add a layer",
      onclick: () => changeHiddenSizes((sizes) => [...sizes, sizes.at(-1) ?? 4]),
    },
    "+",
  );
  const activation = createSettingSelect(
    client,
    "activation",
    "Activation",
    Object.entries(ACTIVATION_NAMES).filter(([key]) => key !== "softmax"),
  );

  const checkboxes = features.map(([value]) =>
    h("input", { type: "checkbox", value, onchange: selectInputs }),
  );
  const inputs = h("div", { class: "field inputs", role: "group", "aria-label": "Inputs" });
  replaceChildren(
    inputs,
    h("span", {}, "Inputs"),
    ...features.map(([, name], index) => h("label", {}, checkboxes[index], h("span", {}, name))),
  );

  /** @param {Event} event */
  function selectInputs({ target }) {
    const selected = checkboxes
      .filter((checkbox) => checkbox.checked)
      .map((checkbox) => checkbox.value);
    if (selected.length) client.restart({ inputs: selected.join() });
    else /** @type {HTMLInputElement} */ (target).checked = true;
  }

  const hidden = h(
    "div",
    { class: "field layers" },
    h("span", {}, "Hidden layers"),
    emptyLabel,
    ...layers.map(({ element }) => element),
    removeButton,
    addButton,
  );
  return {
    element: h("div", { class: "network-form" }, hidden, activation.element, inputs),
    render(_, { settings, unitNames, table }) {
      const sizes = unitNames.slice(1, -1).map((names) => names.length);
      layers.forEach(({ element, setValue }, layer) => {
        element.hidden = layer >= sizes.length;
        setValue(sizes[layer] ?? 1);
      });
      emptyLabel.hidden = sizes.length > 0;
      removeButton.classList.toggle("idle", sizes.length === 0);
      addButton.classList.toggle("idle", sizes.length === MAX_LAYERS);
      activation.setValue(String(settings.activation));
      inputs.hidden = !!table;
      for (const checkbox of checkboxes)
        checkbox.checked = String(settings.inputs).split(",").includes(checkbox.value);
    },
  };
}
