/** The formulas of the forward pass, with their numbers: a unit's sum, and a row's loss. */

import { h } from "./dom.js";
import { formatCount, formatFactor, formatFixed, shortenNames } from "./format.js";
import { ACTIVATION_NAMES, createFocus } from "./network.js";
import { createFocusButton, formatTarget } from "./run-tables.js";
import { createCalculationTable } from "./table.js";

/** @import {Child} from "./dom.js" */
/** @import {Focus, UnitSum} from "./messages" */
/** @import {NetworkNames} from "./network.js" */
/** @import {Dispatch, InspectorContext} from "./types" */

const MAX_SOURCE_NAME_LENGTH = 15;

/** @param {Child[]} children */
export const createFormula = (...children) => h("p", { class: "formula" }, ...children);
/** @param {Child[]} children kept on one line */
export const createTerm = (...children) => h("span", { class: "term" }, ...children);

/**
 * @param {boolean} isMarked
 * @param {Child[]} children
 */
function createMarkedTerm(isMarked, ...children) {
  return h(isMarked ? "mark" : "span", { class: "term" }, ...children);
}

/**
 * A unit's sum and its activation.
 * @param {UnitSum} unitSum
 * @param {Focus} focus
 * @param {NetworkNames} network
 * @param {Dispatch} dispatch receives a SetFocus action when a weight or the bias is clicked
 * @param {boolean} showsValues false before Forward has run
 * @returns {Child[]}
 */
export function createForwardFormula(unitSum, focus, network, dispatch, showsValues = true) {
  const { layer, unit, kind } = focus;
  const { terms, omittedSum, omittedCount, bias, score } = unitSum;
  const sourceNames = terms.map(({ source }) => network.unitNames[layer][source]);
  /** @param {string} [text] */
  const createBiasTerm = (text) =>
    createMarkedTerm(
      kind === "bias",
      createFocusButton(network, createFocus("bias", layer, unit), dispatch, text),
    );
  /** @param {number} source @param {string} [text] */
  const createWeightButton = (source, text) =>
    createFocusButton(network, createFocus("weight", layer, unit, source), dispatch, text);
  /** @param {number} source */
  const isFocused = (source) => kind === "weight" && source === focus.source;
  const activationLines = createActivationFormulas(unitSum, focus, network, showsValues);

  if (terms.length <= 2 && network.parameterNames) {
    const symbols = terms.flatMap(({ source }, index) => [
      createMarkedTerm(isFocused(source), createWeightButton(source), ` × ${sourceNames[index]}`),
      " + ",
    ]);
    const numbers = terms.flatMap(({ source, weight, input }, index) => {
      const inputText = showsValues ? formatFactor(input) : sourceNames[index];
      return [createMarkedTerm(isFocused(source), `${formatFactor(weight)} × ${inputText}`), " + "];
    });
    return [
      createFormula("z = ", ...symbols, createBiasTerm()),
      createFormula("z = ", ...numbers, createMarkedTerm(kind === "bias", formatFactor(bias))),
      ...activationLines,
    ];
  }

  /** @param {number} value */
  const formatIfShown = (value) => (showsValues ? formatFixed(value) : "?");
  const shortNames = shortenNames(sourceNames, MAX_SOURCE_NAME_LENGTH);
  const rows = [
    ...terms.map(({ source, weight, input, product }, index) => [
      createMarkedTerm(isFocused(source), createWeightButton(source, shortNames[index])),
      formatFixed(weight),
      formatIfShown(input),
      formatIfShown(product),
    ]),
    ...(omittedCount
      ? [[formatCount(omittedCount, "other"), "", "", formatIfShown(omittedSum)]]
      : []),
    [createBiasTerm("bias"), "", "", formatFixed(bias)],
  ];
  const columns = ["From", "Weight", "× input", "= product"];
  const total = ["Score z", "", "", formatIfShown(score)];
  return [createCalculationTable("The unit's sum", columns, rows, total), ...activationLines];
}

/**
 * @param {UnitSum} unitSum
 * @param {Focus} focus
 * @param {NetworkNames} network
 * @param {boolean} showsValues
 */
function createActivationFormulas(
  { score, activation, dropoutFactor },
  focus,
  network,
  showsValues,
) {
  const name = network.unitNames[focus.layer + 1][focus.unit];
  const functionName = ACTIVATION_NAMES[network.activations[focus.layer]];
  const isSoftmax = network.activations[focus.layer] === "softmax";
  const formula = createFormula(
    createTerm(
      isSoftmax ? `p(${name}) = exp(z) / Σ exp(each output's z)` : `${name} = ${functionName}(z)`,
    ),
    showsValues && !isSoftmax && createTerm(` = ${functionName}(${formatFixed(score)})`),
    showsValues && createTerm(" = ", h("b", {}, formatFixed(activation))),
  );
  if (!showsValues || dropoutFactor === null) return [formula];
  const effect = dropoutFactor
    ? `Dropout keeps ${name} for this row, and scales it by ${formatFixed(dropoutFactor)}`
    : `Dropout drops ${name} for this row`;
  const output = formatFixed(activation * dropoutFactor);
  return [formula, h("p", { class: "explanation" }, `${effect}: the next layer gets ${output}.`)];
}

/**
 * The followed row's loss.
 * @param {InspectorContext} context
 */
export function createLossFormula({ state, metadata }) {
  const { batch, followedRow: row, completedPhaseCount } = state;
  const target = batch.targets[row];
  const outputs = batch.activations[batch.activations.length - 1][row];
  const name = metadata.unitNames[metadata.unitNames.length - 1][0];
  const output = formatFixed(outputs[Math.max(target.indexOf(1), 0)]);
  const label = formatTarget(metadata, target);
  const [rule, substitution] =
    metadata.loss === "squared-error"
      ? outputs.length > 1
        ? ["½ Σ (output − y)²", ""]
        : [`½ (${name} − y)²`, `½ (${output} − ${formatFactor(target[0])})²`]
      : metadata.loss === "cross-entropy"
        ? ["−ln p of the true class", `−ln p(${label}) = −ln ${output}`]
        : outputs.length > 1
          ? ["the sum of each output's −ln p if y = 1, or −ln(1 − p) if y = 0", ""]
          : [
              `−ln ${name} if y = 1, and −ln(1 − ${name}) if y = 0`,
              `y = ${label}, so −ln(${target[0] ? "" : "1 − "}${output})`,
            ];
  if (completedPhaseCount < 2) return createFormula(rule);
  const loss = h("b", {}, formatFixed(batch.rowLosses[row]));
  return createFormula(substitution || rule, createTerm(" = ", loss));
}
