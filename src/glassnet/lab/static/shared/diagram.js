/** The network diagram. Any weight, bias or unit in it opens in the inspector. */

import { createLegendItem } from "./colors.js";
import { h, observeRestyle, replaceChildren, setText } from "./dom.js";
import { drawEdges, animateFlow } from "./edges.js";
import { createSelect, createRadioGroup } from "./fields.js";
import { findNearestEdge, listEdges, computeLayout } from "./layout.js";
import { createNodes } from "./nodes.js";
import { formatFixed } from "./format.js";
import { getParameterValue, getFocusKey, getName, createFocus } from "./network.js";

/** @import {Focus, RunState, RunMetadata} from "./messages" */
/** @import {Component, Dispatch} from "./types" */

/** @type {Record<string, [layers: number, units: number]>} */
const ARROW_KEY_MOVES = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/**
 * @param {Dispatch} dispatch
 * @param {object} [options]
 * @param {number} [options.height] the minimum; it grows for a tall layer, or to fill a grid cell
 * @param {boolean} [options.offersGradients] let edges show gradients outside Backward too
 * @returns {Component}
 */
export function createDiagram(dispatch, { height = 330, offersGradients = false } = {}) {
  const [edgeCanvas, flowCanvas] = [h("canvas"), h("canvas")];
  const nodeLayer = h("div", { class: "nodes", onclick: selectNode, onkeydown: moveKeyboardFocus });
  const tooltip = h("div", { class: "tooltip", hidden: true });
  const viewport = h(
    "div",
    { class: "viewport", role: "group", "aria-label": "Network diagram" },
    ...[edgeCanvas, flowCanvas, nodeLayer, tooltip],
  );
  const legend = h("p", { class: "legend" });
  const rowSelector = createRowSelector(dispatch);
  const gradientCheckbox = h("input", { type: "checkbox", onchange: rerender });
  const gradientField = h(
    "label",
    { class: "field" },
    gradientCheckbox,
    h("span", {}, "Gradients"),
  );
  viewport.addEventListener("pointermove", updateTooltip);
  viewport.addEventListener("pointerleave", () => (tooltip.hidden = true));
  viewport.addEventListener("click", (event) => {
    const edge = findEdgeAt(event);
    if (edge) dispatch({ type: "SetFocus", focus: edge });
  });

  /** @type {(ReturnType<typeof buildScene> & {state?: RunState}) | undefined} */
  let scene;
  let stopAnimation = () => {};
  let positionKey = "";

  /** @param {RunMetadata} metadata */
  function buildScene(metadata) {
    viewport.style.minHeight = `${Math.max(height, computeLayout(metadata, viewport.clientWidth, 0).minHeight)}px`;
    const layout = computeLayout(metadata, viewport.clientWidth, viewport.clientHeight);
    const edges = listEdges(layout);
    const nodes = createNodes(metadata, layout, edges);
    replaceChildren(nodeLayer, ...nodes.elements);
    viewport.classList.toggle("narrow", !layout.loss);
    viewport.classList.toggle("labeled", layout.isLabeled);
    return { metadata, layout, edges, nodes, buttons: [...nodeLayer.querySelectorAll("button")] };
  }

  /** @type {Component["render"]} */
  function render(state, metadata) {
    if (scene?.metadata !== metadata) [scene, positionKey] = [buildScene(metadata), ""];
    scene.state = state;
    const { layout, edges, nodes, buttons } = scene;
    const showsGradients = state.completedPhaseCount === 3 || gradientCheckbox.checked;
    drawEdges(edgeCanvas, layout, edges, state, showsGradients);
    nodes.render(state);
    markFocus(buttons, state.focus, layout.isLabeled);
    rowSelector.render(state, metadata);
    if (legend.dataset.gradients !== String(showsGradients)) {
      legend.dataset.gradients = String(showsGradients);
      replaceChildren(legend, ...createLegendItems(showsGradients));
    }

    const previous = positionKey;
    positionKey = [state.updateCount, state.completedPhaseCount, state.followedRow].join();
    viewport.dataset.flow = "";
    if (positionKey === previous) return;
    stopAnimation();
    stopAnimation = () => {};
    const isAnimated = state.completedPhaseCount === 1 || state.completedPhaseCount === 3;
    if (isAnimated && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
      viewport.dataset.flow = state.completedPhaseCount === 1 ? "forward" : "backward";
      stopAnimation = animateFlow(flowCanvas, layout, edges, state);
    }
  }

  /** @param {MouseEvent} event */
  function findEdgeAt({ target, clientX, clientY }) {
    if (!scene || getTargetFocus(target)) return null;
    const { left, top } = viewport.getBoundingClientRect();
    return findNearestEdge(scene.layout, scene.edges, clientX - left, clientY - top);
  }

  /** @param {PointerEvent} event */
  function updateTooltip(event) {
    const edge = findEdgeAt(event);
    const focus = edge ?? getTargetFocus(event.target);
    viewport.classList.toggle("pointing", !!edge);
    tooltip.hidden = !focus || !!scene?.layout.isLabeled || event.pointerType === "touch";
    if (!focus || !scene?.state) return;
    const { left, top, width } = viewport.getBoundingClientRect();
    setText(tooltip, getTooltipText(scene.state, scene.metadata, focus));
    const x = Math.max(0, Math.min(event.clientX - left + 12, width - tooltip.offsetWidth));
    tooltip.style.cssText = `left:${x}px;top:${event.clientY - top + 16}px`;
  }

  /** @param {MouseEvent} event */
  function selectNode({ target }) {
    const focus = getTargetFocus(target);
    if (focus) dispatch({ type: "SetFocus", focus });
  }

  /** @param {KeyboardEvent} event */
  function moveKeyboardFocus(event) {
    const [from, move] = [getTargetFocus(event.target), ARROW_KEY_MOVES[event.key]];
    if (from?.kind !== "unit" || !move || !scene) return;
    event.preventDefault();
    const layer = from.layer + move[0];
    const unit = Math.min(
      from.unit + move[1],
      (scene.layout.columns[layer + 1]?.ys.length ?? 0) - 1,
    );
    scene.buttons
      .find((button) => button.dataset.key === getFocusKey(createFocus("unit", layer, unit)))
      ?.focus();
  }

  function rerender() {
    if (!scene?.state) return;
    const { state, metadata, layout } = scene;
    if (layout.width !== viewport.clientWidth || layout.height !== viewport.clientHeight)
      scene = undefined;
    render(state, metadata);
  }

  observeRestyle(viewport, rerender);
  const footer = h(
    "div",
    { class: "diagram-footer" },
    legend,
    offersGradients && gradientField,
    rowSelector.element,
  );
  return { element: h("div", { class: "diagram" }, viewport, footer), render };
}

/** @param {EventTarget | null} target */
function getTargetFocus(target) {
  const key = target instanceof Element && target.closest("button")?.dataset.key;
  if (!key) return null;
  const [kind, ...indices] = key.split(".");
  const [layer, unit, source] = indices.map(Number);
  return createFocus(/** @type {Focus["kind"]} */ (kind), layer, unit, source);
}

/**
 * Mark the inspected element. A large network is one stop for Tab, and arrow keys move within it.
 * @param {HTMLButtonElement[]} buttons
 * @param {Focus} focus
 * @param {boolean} allAreTabStops
 */
function markFocus(buttons, focus, allAreTabStops) {
  const [focusKey, unit] = [
    getFocusKey(focus),
    getFocusKey(createFocus("unit", focus.layer, focus.unit)),
  ];
  const tabStop = buttons.find((button) => button.dataset.key === unit) ?? buttons[0];
  for (const button of buttons) {
    const isPressed = String(button.dataset.key === focusKey);
    const tabIndex = allAreTabStops || button === tabStop ? 0 : -1;
    if (button.ariaPressed !== isPressed) button.ariaPressed = isPressed;
    if (button.tabIndex !== tabIndex) button.tabIndex = tabIndex;
  }
}

/**
 * @param {RunState} state
 * @param {RunMetadata} metadata
 * @param {Focus} focus
 */
function getTooltipText({ parameters, batch }, metadata, focus) {
  const name = getName(metadata, focus);
  if (focus.layer < 0) return name;
  const parameter = focus.kind === "unit" ? createFocus("bias", focus.layer, focus.unit) : focus;
  const [value, gradient] = [
    getParameterValue(parameters, parameter),
    getParameterValue(batch.gradients, parameter),
  ];
  return `${name}\n${parameter.kind} ${formatFixed(value)}\ngradient ${formatFixed(gradient)}`;
}

/** @param {boolean} showsGradients */
function createLegendItems(showsGradients) {
  const [prefix, noun] = showsGradients ? ["gradient-", "gradient"] : ["", "weight"];
  return [
    createLegendItem(`${prefix}positive`, `positive ${noun}`, "bar"),
    createLegendItem(`${prefix}negative`, "negative", "bar"),
    createLegendItem("focus", "inspected", "bar"),
  ];
}

/**
 * Choose which row of the batch the diagram and the formulas follow.
 * @param {Dispatch} dispatch
 * @returns {Component}
 */
function createRowSelector(dispatch) {
  /** @param {string} row */
  const followRow = (row) => dispatch({ type: "FollowRow", row: Number(row) });
  const [radioGroup, select] = [
    createRadioGroup("Follow row", [], followRow),
    createSelect("Follow row", [], followRow),
  ];
  const radioField = h("div", { class: "field" }, h("span", {}, "Follow row"), radioGroup.element);
  const element = h("div", { class: "row-selector" }, radioField, select.element);
  return {
    element,
    render({ batch, followedRow: row, completedPhaseCount }) {
      element.classList.toggle("invisible", completedPhaseCount === 0);
      const control = batch.rowNames.length <= 4 ? radioGroup : select;
      radioField.hidden = control !== radioGroup;
      select.element.hidden = control !== select;
      control.setOptions(batch.rowNames.map((name, index) => [String(index), name]));
      control.setValue(String(row));
    },
  };
}
