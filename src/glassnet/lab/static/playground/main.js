/** The playground: any small network, played, stepped and inspected as in the lesson. */

import { sendRequest } from "../shared/api.js";
import { RunClient } from "../shared/client.js";
import { createDiagram } from "../shared/diagram.js";
import { getById, mountComponents } from "../shared/dom.js";
import { createInspector } from "../shared/inspector.js";
import { createLossChart, createLossFigure } from "../shared/losses.js";
import {
  createBatchTable,
  createExampleTable,
  createHistoryTable,
  createParameterTable,
} from "../shared/run-tables.js";
import { renderShell } from "../shared/shell.js";
import { createStepper } from "../shared/stepper.js";
import { createSurface } from "../shared/surface.js";
import { createDataPanel } from "./data.js";
import { createCommentary } from "./diagnostic.js";
import { createExportPanel } from "./export.js";
import { createPlayer } from "./player.js";
import { createPresetButtons } from "./presets.js";
import { createNetworkPanel, createTrainingPanel } from "./settings.js";

/** @import {Action} from "../shared/messages" */
/** @import {PlaygroundClient, PlaygroundComponent} from "./types" */

/** @type {PlaygroundClient} */
const client = new RunClient("playground", (state, metadata) => render(state, metadata));
const { controls, play, pause } = createPlayer(client);

/**
 * Inspecting leaves the run playing. Any action that moves or edits it pauses it first.
 * @param {Action} action
 */
function dispatch(action) {
  if (action.type !== "SetFocus" && action.type !== "FollowRow") pause();
  return client.dispatch(action);
}

/** @param {string} query */
async function openAndPlay(query) {
  pause();
  if (await client.open(query)) play();
}

/**
 * @param {PlaygroundComponent} component
 * @returns {PlaygroundComponent}
 */
function skipPartialStates({ element, render }) {
  return { element, render: (state, metadata) => state.isPartial || render(state, metadata) };
}

/**
 * @param {PlaygroundComponent} component
 * @returns {PlaygroundComponent}
 */
function skipWithoutUnitHeatmaps({ element, render }) {
  return {
    element,
    render: (state, metadata) => state.heatmaps?.units.length && render(state, metadata),
  };
}

/**
 * Render a table only while its <details> is open.
 * @param {PlaygroundComponent} component
 */
function skipWhileClosed({ element, render }) {
  return skipPartialStates({
    element,
    render: (state, metadata) => element.closest("[open]") && render(state, metadata),
  });
}

/**
 * Render controls only when their settings may have changed, so that none changes while in use.
 * @param {PlaygroundComponent} component
 * @returns {PlaygroundComponent}
 */
function skipUnchangedSettings({ element, render }) {
  /** @type {unknown[]} */
  let renderedKey = [];
  return {
    element,
    render(state, metadata) {
      const key = [metadata, state.learningRate, client.errorCount];
      if (key.every((value, index) => value === renderedKey[index])) return;
      if (!client.isIdle && !client.isPlaying) return;
      renderedKey = key;
      render(state, metadata);
    },
  };
}

/** In one column the diagram is far down the page, so the commentary goes above the output. */
function positionCommentary() {
  const commentary = getById("commentary");
  if (singleColumnQuery.matches) getById("surface").before(commentary);
  else getById("diagram").before(commentary);
}

const singleColumnQuery = matchMedia("(max-width: 760px)");
singleColumnQuery.addEventListener("change", positionCommentary);
positionCommentary();
renderShell("playground", () => client.getUrl());
const catalog = await sendRequest({ type: "GetPlaygroundCatalog" });
getById("compiling").hidden = catalog.isCompiled;
document.addEventListener("toggle", () => client.rerender(), { capture: true });

/** @type {PlaygroundComponent["render"]} */
const render = mountComponents({
  presets: skipUnchangedSettings(createPresetButtons(catalog.presets, openAndPlay)),
  stepper: createStepper(dispatch, ...controls),
  data: skipUnchangedSettings(createDataPanel(client, catalog)),
  settings: skipUnchangedSettings(createTrainingPanel(client)),
  network: skipUnchangedSettings(createNetworkPanel(client, Object.entries(catalog.featureLabels))),
  commentary: skipPartialStates(createCommentary(client, dispatch, openAndPlay)),
  diagram: skipWithoutUnitHeatmaps(createDiagram(dispatch, { height: 330, offersGradients: true })),
  surface: createSurface(),
  training: createLossFigure("training"),
  validation: createLossFigure("validation"),
  chart: createLossChart(176, {
    seek: (updateCount) => dispatch({ type: "Seek", updateCount }),
    isIdle: () => client.isIdle && !client.state?.seekTarget,
  }),
  inspector: skipPartialStates(createInspector(dispatch, { isEditable: true })),
  export: skipPartialStates(createExportPanel(client)),
  parameters: skipWhileClosed(createParameterTable(dispatch)),
  batch: skipWhileClosed(createBatchTable(dispatch)),
  history: skipWhileClosed(createHistoryTable()),
  examples: skipWhileClosed(createExampleTable()),
});
await client.start();
getById("compiling").hidden = true;
