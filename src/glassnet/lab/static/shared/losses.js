/** A run's two losses: as figures, and as a chart. */

import { createChart } from "./chart.js";
import { h, setText, svg } from "./dom.js";
import { formatFixed, formatSignificant } from "./format.js";

/** @import {Component} from "./types" */

/**
 * One loss at the current parameters, and how the last update changed it.
 * @param {"training" | "validation"} kind
 * @returns {Component}
 */
export function createLossFigure(kind) {
  const value = h("strong", { id: `${kind}-value` });
  const changeLabel = h("span", { class: "change" });
  return {
    element: h("p", { class: "figure" }, value, changeLabel),
    render({ losses, history, updateCount }, { initialLosses }) {
      setText(value, formatFixed(losses[kind]));
      const logged = history[kind][history.updates.indexOf(updateCount - 1)];
      const previous = updateCount === 1 ? initialLosses[kind] : logged;
      const change = [previous, losses[kind]].every(Number.isFinite) ? losses[kind] - previous : 0;
      const arrow = change > 0 ? "▲" : "▼";
      setText(changeLabel, change ? `${arrow} ${formatSignificant(Math.abs(change))}` : "");
    },
  };
}

/**
 * Both losses after each update. With `scrubber`, it seeks, and shows later updates faded.
 * @param {number} height
 * @param {{seek: (updateCount: number) => unknown, isIdle: () => boolean}} [scrubber]
 * @returns {Component}
 */
export function createLossChart(height, scrubber) {
  const { element, setPlot } = createChart({
    label: "Training and validation loss after each update",
    height,
    scrubber: scrubber && { label: "Go to update", onInput: scrubber.seek },
  });
  return {
    element,
    render({ history, updateCount, editedUpdates }) {
      const { updates } = history;
      const pastCount = updates.filter((update) => update <= updateCount).length;
      const showsFuture = !!scrubber && pastCount < updates.length;
      const series = /** @type {const} */ (["training", "validation"]).flatMap((kind) => [
        ...(showsFuture ? [{ x: updates, y: history[kind], className: `${kind} faded` }] : []),
        { x: updates.slice(0, pastCount), y: history[kind].slice(0, pastCount), className: kind },
      ]);
      setPlot(
        {
          x: { title: "Update", isCount: true, values: [4, ...editedUpdates] },
          y: { allowsLog: true },
          series,
          cursor: scrubber && updateCount,
          emptyText: "No updates yet",
          createMarks: (project) =>
            editedUpdates.map((update) => {
              const marker = { class: "edit-marker", d: `M${project(update, 1).cx} 9l-4 -7h8z` };
              return svg("path", marker, svg("title", {}, `Your edit at update ${update}`));
            }),
        },
        scrubber?.isIdle(),
      );
    },
  };
}
