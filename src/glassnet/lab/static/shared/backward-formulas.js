/** The formulas of the backward pass and of the update, with their numbers. */

import { h } from "./dom.js";
import { formatCount, formatFactor, formatFixed, formatSignificant } from "./format.js";
import { createFormula, createTerm } from "./forward-formulas.js";
import { createLossCurve } from "./loss-curve.js";
import { ACTIVATION_NAMES, createFocus, getName, getSymbol } from "./network.js";
import { createGradientText } from "./run-tables.js";
import { createCalculationTable } from "./table.js";

/** @import {Child} from "./dom.js" */
/** @import {ChainFactor, ParameterUpdate} from "./messages" */
/** @import {InspectorContext} from "./types" */

const MAX_ROWS_SIDE_BY_SIDE = 4;

/** @type {Record<ChainFactor["kind"], string>} */
const FACTOR_DEFINITIONS = {
  error: "how far the answer is from the truth",
  "sample-weight": "how much this row counts",
  delta: "how the next unit's score moves the loss",
  weight: "how much the next unit listens to this one",
  "upstream-gradient": "each next unit's delta, times its weight from this one",
  dropout: "0 if the unit is dropped for this row, or else its scale",
  slope: "how much of a change in z gets through the unit",
  input: "how far z moves when this parameter does",
};

/**
 * Return the name and the symbol of a factor of the chain rule.
 * @param {ChainFactor["kind"]} kind
 * @param {InspectorContext} context
 */
function describeFactor(kind, { state: { focus }, metadata }) {
  const { layer, unit, source } = focus;
  const { unitNames } = metadata;
  const outputs = unitNames[unitNames.length - 1];
  switch (kind) {
    case "error":
      return ["error", outputs[1] ? "p − y" : `${outputs[0]} − y`];
    case "sample-weight":
      return ["row weight", "c"];
    case "delta":
      return ["delta", `δ(${unitNames[layer + 2][0]})`];
    case "weight":
      return ["weight", getName(metadata, createFocus("weight", layer + 1, 0, unit))];
    case "upstream-gradient":
      return ["sent back", "Σ w × δ"];
    case "dropout":
      return ["dropout", "mask"];
    case "slope":
      return ["slope", `${ACTIVATION_NAMES[metadata.activations[layer]]}′(z)`];
    case "input":
      return ["input", focus.kind === "bias" ? "1" : unitNames[layer][source]];
  }
}

/**
 * @param {ChainFactor["kind"]} kind
 * @param {number} index its position in the product
 * @param {InspectorContext} context
 */
function createFactorLabel(kind, index, context) {
  const [name, symbol] = describeFactor(kind, context);
  const attributes = { class: "term factor", title: FACTOR_DEFINITIONS[kind] };
  return h("span", attributes, `${index ? "× " : ""}${name} `, h("b", {}, symbol));
}

/**
 * The chain rule before it has numbers: each factor and its definition.
 * @param {InspectorContext} context
 */
export function createBackwardOutline(context) {
  const definitions = context.inspection.chainRule.factors.flatMap(({ kind }, index) => [
    h("dt", {}, createFactorLabel(kind, index, context)),
    h("dd", {}, FACTOR_DEFINITIONS[kind]),
  ]);
  const result = context.inspection.parameter
    ? "The mean of that product over the batch is the gradient."
    : "That product is the unit's delta δ.";
  return [
    h("p", {}, "For each row, it multiplies:"),
    h("dl", { class: "definitions" }, ...definitions),
    h("p", {}, result),
  ];
}

/** @param {InspectorContext} context */
export function createUpdateOutline(context) {
  const { state, metadata } = context;
  const name = getSymbol(metadata, state.focus);
  const step = metadata.isPlainSgd ? "− rate × gradient" : "+ the optimizer's step";
  const curve = createLossCurve(context);
  const caption = `If only ${name} changed, the loss would follow this curve. Its slope under the dot is the gradient.`;
  return [
    createFormula(`new ${name} = ${name} ${step}`),
    curve && h("div", { class: "callout" }, h("p", {}, caption), curve),
  ];
}

/**
 * A few rows get a column each, so that each product reads downward. More get a line each.
 * @param {InspectorContext} context
 */
function createChainRuleTable(context) {
  const { chainRule, parameter } = context.inspection;
  const { batch, followedRow } = context.state;
  /** @param {number} value */
  const createCell = (value) =>
    h("span", { class: value === 0 && "zero-factor" }, formatFixed(value));
  /** @param {string} name @param {number} index */
  const createHeading = (name, index) =>
    index === followedRow ? h("b", { class: "followed-row" }, name) : h("span", {}, name);
  const factors = chainRule.factors.map(({ kind, values }, index) => [
    createFactorLabel(kind, index, context),
    ...values.map(createCell),
  ]);
  const total = [
    parameter ? "= row's gradient" : "= delta δ",
    ...chainRule.products.map(createGradientText),
  ];
  if (batch.rowNames.length <= MAX_ROWS_SIDE_BY_SIDE) {
    const headings = batch.rowNames.map((name, index) => createHeading(`row ${name}`, index));
    return createCalculationTable("Chain rule", ["Factor", ...headings], factors, total);
  }
  const columns = [["Row", ...batch.rowNames.map(createHeading)], ...factors, total];
  const [header, ...rows] = columns[0].map((_, index) => columns.map((column) => column[index]));
  return createCalculationTable("Chain rule", header, rows);
}

/**
 * The chain rule's factors for each row, their mean, and a finite-difference check.
 * @param {InspectorContext} context
 * @returns {Child[]}
 */
export function createBackwardFormula(context) {
  const { state, metadata, inspection } = context;
  const table = createChainRuleTable(context);
  if (!inspection.parameter) {
    const hint =
      "Each weight into this unit takes δ × its own input as its gradient. Pick one above to see it.";
    return [table, h("p", {}, hint)];
  }
  const { gradient, gradientCheck } = inspection.parameter;
  const verdict = gradientCheck.agrees
    ? h("b", { class: "agrees" }, "✓ agrees")
    : h("b", {}, "differs: the loss has a corner, or is too steep or too large here");
  const method = `Move ${getSymbol(metadata, state.focus)} by ±${gradientCheck.epsilon.toExponential(0)} and measure the batch's loss again.`;
  return [
    table,
    h(
      "dl",
      { class: "gradient-check" },
      h(
        "div",
        {},
        h("dt", {}, `Gradient: mean of ${formatCount(state.batch.size, "row")}`),
        h("dd", {}, createGradientText(gradient)),
      ),
      h(
        "div",
        { title: method },
        h("dt", {}, "Finite-difference check"),
        h("dd", {}, `${formatFixed(gradientCheck.slope)} `, verdict),
      ),
    ),
  ];
}

/**
 * The optimizer's arithmetic, and its explanation.
 * @param {InspectorContext} context
 * @returns {Child[]}
 */
export function createUpdateFormula(context) {
  const {
    state,
    metadata,
    inspection: { parameter },
  } = context;
  if (!parameter) return [];
  const { gradient, learningRate, before, step, after, optimizerFormulas } = parameter;
  const name = getSymbol(metadata, state.focus);
  if (!Number.isFinite(step)) {
    const text =
      "This update overflows: the loss or a parameter is too large for a 64-bit number. It can't be applied.";
    return [h("div", { class: "callout" }, h("p", {}, text))];
  }
  const lines = optimizerFormulas.length
    ? optimizerFormulas.flatMap(({ explanation, formula, value }) => [
        explanation ? h("p", { class: "explanation" }, explanation) : null,
        createFormula(formula, createTerm(` = ${formatSignificant(value)}`)),
      ])
    : [
        createFormula(
          createTerm("step = −rate × gradient"),
          createTerm(` = −${learningRate} × ${formatFactor(gradient, formatSignificant)}`),
          createTerm(` = ${formatSignificant(step)}`),
        ),
      ];
  return [
    ...lines,
    createFormula(
      createTerm(`new ${name}`),
      createTerm(` = ${formatFixed(before)} + ${formatFactor(step, formatSignificant)}`),
      createTerm(" = ", h("b", {}, formatFixed(after))),
    ),
    h(
      "div",
      { class: "callout" },
      h("p", {}, explainStep(context, parameter, name)),
      createLossCurve(context),
    ),
  ];
}

/**
 * @param {InspectorContext} context
 * @param {ParameterUpdate} parameter
 * @param {string} name
 */
function explainStep(context, { gradient, step, learningRate, optimizerFormulas }, name) {
  const { state, inspection } = context;
  const isApplied = state.completedPhaseCount === 4;
  const stays = `${name} ${isApplied ? "stayed where it was" : "will stay where it is"}`;
  if (gradient === 0 && step === 0) {
    const { factors, products } = inspection.chainRule;
    if (products.length < state.batch.size) return `The gradient is 0, so ${stays}.`;
    const zeroFactor = factors.find(({ values }) => values.every((value) => value === 0));
    if (zeroFactor) {
      return `The ${describeFactor(zeroFactor.kind, context).join(" ")} is 0 on every row of this batch, so no gradient gets through and ${stays}.`;
    }
    return `${products.some(Boolean) ? "The rows' gradients cancel out" : "Each row has a factor of 0"}, so ${stays}.`;
  }
  if (step === 0) {
    return `${learningRate ? "The step rounds to 0" : "The learning rate is 0"}, so ${stays}.`;
  }
  const moves = `${isApplied ? "moved" : "will move"} ${step > 0 ? "up" : "down"} by ${formatSignificant(Math.abs(step))}`;
  if (gradient === 0)
    return `The gradient is 0, but by the optimizer's other terms ${name} ${moves}.`;
  const effect = `Raising ${name} would ${gradient > 0 ? "raise" : "lower"} this batch's loss`;
  if (!optimizerFormulas.length) return `${effect}, so it ${moves}: the rate times the gradient.`;
  if (gradient > 0 !== step > 0) return `${effect}, so it ${moves}. The optimizer sets how far.`;
  return `${effect}, but the optimizer's other terms outweigh that, so it ${moves}.`;
}
