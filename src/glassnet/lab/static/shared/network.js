/** Addressing and naming a network's weights, biases and units. */

/** @import {Focus, RunMetadata} from "./messages" */
/** @import {ByLayer} from "./types" */

export const PHASE_NAMES = ["Forward", "Loss", "Backward", "Update"];

/** @type {Record<string, string>} */
export const ACTIVATION_NAMES = {
  relu: "ReLU",
  tanh: "tanh",
  sigmoid: "sigmoid",
  linear: "linear",
  softmax: "softmax",
};

/** @typedef {Pick<RunMetadata, "unitNames" | "activations" | "parameterNames">} NetworkNames */

/**
 * @param {Focus["kind"]} kind
 * @param {number} layer
 * @param {number} unit
 * @returns {Focus}
 */
export function createFocus(kind, layer, unit, source = 0) {
  return { kind, layer, unit, source };
}

/** @param {Focus} focus */
export function getFocusKey({ kind, layer, unit, source }) {
  return `${kind}.${layer}.${unit}.${source}`;
}

/**
 * Return one parameter's entry.
 * @template T
 * @param {ByLayer<T>} layers
 * @param {Focus} focus
 */
export function getParameterValue(layers, { kind, layer, unit, source }) {
  return kind === "bias" ? layers[layer].biases[unit] : layers[layer].weights[unit][source];
}

/**
 * @param {NetworkNames} network
 * @param {Focus} focus
 */
export function getName(network, focus) {
  const unit = network.unitNames[focus.layer + 1][focus.unit];
  if (focus.kind === "unit") return unit;
  if (network.parameterNames) return getParameterValue(network.parameterNames, focus);
  if (focus.kind === "bias") return `b(${unit})`;
  return `w(${network.unitNames[focus.layer][focus.source]} → ${unit})`;
}

/**
 * Return the name for a formula or a sentence: w or b, if the full name is long.
 * @param {NetworkNames} network
 * @param {Focus} focus
 */
export function getSymbol(network, focus) {
  const name = getName(network, focus);
  return focus.kind !== "unit" && name.length > 16 ? focus.kind[0] : name;
}

/**
 * Describe a weight, bias or unit in a few words.
 * @param {NetworkNames} network
 * @param {Focus} focus
 */
export function getRole(network, { kind, layer, unit, source }) {
  const name = network.unitNames[layer + 1][unit];
  if (kind === "weight") return `weight from ${network.unitNames[layer][source]} to ${name}`;
  if (kind === "bias") return `bias of ${name}`;
  if (layer < 0) return "input";
  const noun = layer === network.activations.length - 1 ? "output" : "unit";
  return `${ACTIVATION_NAMES[network.activations[layer]]} ${noun}`;
}

/**
 * Return the parameter at `index` in the tables' order: each layer's weights, then its biases.
 * @param {NetworkNames} network
 * @param {number} index
 * @returns {Focus}
 */
export function getParameterAt(network, index, layer = 0) {
  const [sources, units] = [network.unitNames[layer].length, network.unitNames[layer + 1].length];
  if (index < units * sources) {
    return createFocus("weight", layer, Math.floor(index / sources), index % sources);
  }
  const rest = index - units * sources;
  return rest < units
    ? createFocus("bias", layer, rest)
    : getParameterAt(network, rest - units, layer + 1);
}
