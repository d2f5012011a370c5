/** One member's activations on one row, and the weighted sum of any one unit. */

import { h, range, replaceChildren, setText } from "../shared/dom.js";
import { formatCount, formatFactor, formatFixed } from "../shared/format.js";
import { createForwardFormula, createFormula } from "../shared/forward-formulas.js";
import { ACTIVATION_NAMES } from "../shared/network.js";
import {
  createCard,
  createName,
  createNote,
  createTableContent,
  createValueTable,
} from "./components.js";
import { formatNumber } from "./format.js";
import { createHeatmap, createSignLegend, quantizeValues } from "./heatmap.js";

/** @import {Action} from "../shared/messages" */
/** @import {MemberTrace, Summary} from "./messages" */

/** How many cells fit side by side at a size that a finger can select. */
const getColumnCapacity = () => (innerWidth < 640 ? 16 : 32);

/**
 * @param {Summary} summary
 * @param {HTMLElement} memberSelect
 * @param {(unit: [layer: number, unit: number]) => unknown} selectUnit
 * @param {(inputIndex: number) => unknown} expandInput
 */
export function createLayerCards(summary, memberSelect, selectUnit, expandInput) {
  const layerList = h("div", { class: "layers" });
  const sumPanel = h("div", { class: "phases" });
  const unitTitle = h("p", { class: "unit-name" });
  /** @type {MemberTrace} */
  let trace;
  /** @type {ReturnType<typeof createLayerFigure>[]} */
  let figures = [];

  /** @param {number} layer */
  function createLayerFigure(layer) {
    const getNames = () => trace.unitNames[layer + 1];
    const getColumnCount = () =>
      Math.min(getNames().length, getColumnCapacity() * (getNames().length > 256 ? 2 : 1));
    /** @param {number} row @param {number} column */
    const getUnit = (row, column) =>
      Math.min(row * getColumnCount() + column, getNames().length - 1);
    /** @param {number} unit */
    const formatActivation = (unit) => formatFixed(trace.activations[layer + 1][unit]);
    const caption = h("figcaption");
    const heatmap = createHeatmap(
      `Activations of layer ${layer + 1}`,
      (row, column) => selectUnit([layer, getUnit(row, column)]),
      (row, column) =>
        `${getNames()[getUnit(row, column)]} = ${formatActivation(getUnit(row, column))}`,
    );
    const values = createValueTable(`Units of layer ${layer + 1}`, () =>
      createTableContent(["Unit", "Score z", "Activation a"], getNames(), (name, unit) => [
        h(
          "button",
          { class: "link", "data-key": unit, onclick: () => selectUnit([layer, unit]) },
          createName(name),
        ),
        formatFixed(trace.scores[layer][unit]),
        formatActivation(unit),
      ]),
    );

    function render() {
      const { activations } = summary.members[trace.member];
      const [outputs, columnCount] = [trace.activations[layer + 1], getColumnCount()];
      const units = formatCount(outputs.length, `${ACTIVATION_NAMES[activations[layer]]} unit`);
      const active =
        activations[layer] === "relu" ? `, ${outputs.filter(Boolean).length} active` : "";
      const title = layer === activations.length - 1 ? "Output" : `Layer ${layer + 1}`;
      replaceChildren(caption, h("b", {}, title), h("span", {}, units + active));
      const { layer: focusedLayer, unit } = trace.focus;
      const selected =
        focusedLayer === layer ? [Math.floor(unit / columnCount), unit % columnCount] : null;
      heatmap.setCells({ ...quantizeValues(outputs, columnCount), isSpaced: true }, { selected });
      heatmap.element.style.width = `${Math.min(100, (100 * columnCount) / getColumnCapacity())}%`;
      values.refreshContent();
    }
    return { element: h("figure", {}, caption, heatmap.element, values.element), render };
  }

  /**
   * Select the unit, or expand the cell, that a clicked weight comes from.
   * @param {Action} action
   */
  function selectSource(action) {
    if (action.type !== "SetFocus" || action.focus.kind !== "weight") return;
    const { layer, source } = action.focus;
    if (layer) selectUnit([layer - 1, source]);
    else expandInput(source);
  }

  function renderUnitSum() {
    const { unitNames, focus, member, unitSum } = trace;
    const { activations } = summary.members[member];
    const { targetCenter, targetScale, classNames } = summary;
    const isOutput = focus.layer === activations.length - 1;
    const name = unitNames[focus.layer + 1][focus.unit];
    const outputTitle = classNames.length ? `The output for “${name}”` : "The output";
    setText(unitTitle, `${isOutput ? outputTitle : `Unit ${name}`}, in member ${member + 1}`);
    const network = { unitNames, activations, parameterNames: null };
    const [center, scale, result] = [
      targetCenter,
      targetScale,
      targetCenter + targetScale * unitSum.activation,
    ].map((value) => formatNumber(value, 6));
    replaceChildren(
      sumPanel,
      h(
        "section",
        { class: "sum" },
        ...createForwardFormula(unitSum, focus, network, selectSource),
        isOutput &&
          !classNames.length &&
          createFormula(
            `in the target's unit${summary.hasTrend ? ", before the trend in time" : ""}: ${center} + ${scale} × ${formatFactor(unitSum.activation)} = ${result}`,
          ),
      ),
    );
  }

  const toolbar = h("div", { class: "toolbar" }, memberSelect, createSignLegend(false));
  const guide = createNote("These are the largest terms. Select one to go to its source.");
  return {
    elements: [
      createCard("Layers", toolbar, layerList),
      createCard("One unit's sum", unitTitle, sumPanel, guide),
    ],
    /** @param {MemberTrace} nextTrace */
    render(nextTrace) {
      trace = nextTrace;
      if (figures.length !== trace.scores.length) {
        figures = range(trace.scores.length).map(createLayerFigure);
        replaceChildren(layerList, ...figures.map(({ element }) => element));
      }
      for (const figure of figures) figure.render();
      renderUnitSum();
    },
  };
}
