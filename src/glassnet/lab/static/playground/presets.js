/** One click for each run that is worth watching. */

import { POSITION_KEYS } from "../shared/client.js";
import { h } from "../shared/dom.js";

/** @import {Preset} from "./messages" */
/** @import {PlaygroundComponent} from "./types" */

/**
 * @param {Preset[]} presets
 * @param {(query: string) => unknown} playPreset
 * @returns {PlaygroundComponent}
 */
export function createPresetButtons(presets, playPreset) {
  const buttons = presets.map(({ title, query }) =>
    h("button", { onclick: () => playPreset(query) }, title),
  );
  const label = h("span", { class: "note" }, "Watch one:");
  return {
    element: h(
      "div",
      { class: "presets", role: "group", "aria-label": "Presets" },
      label,
      ...buttons,
    ),
    render(state) {
      presets.forEach(({ query }, index) => {
        buttons[index].ariaPressed = String(
          getSettingsQuery(query) === getSettingsQuery(state.query),
        );
      });
    },
  };
}

/** @param {string} query */
function getSettingsQuery(query) {
  const values = new URLSearchParams(query);
  for (const key of POSITION_KEYS) values.delete(key);
  values.sort();
  return values.toString();
}
