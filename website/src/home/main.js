/** The first page: replays a training run that was recorded at build time. */

import { decodeBase64 } from "#lab/shared/arrays.js";
import { getById, observeRestyle, setText } from "#lab/shared/dom.js";
import { enableOfflineUse } from "../runtime/offline.js";
import { drawSurface } from "../surface.js";

const FRAME_MILLISECONDS = 110;
const POINT_RADIUS = 0.007;

/**
 * A frame's `surface` has one byte for each probability, in base64.
 * @type {{points: [number, number][], labels: number[], parameterCount: number,
 *   frames: {update: number, loss: number, surface: string}[]}}
 */
const { frames, parameterCount, ...rows } = PAGE_DATA;
const slider = /** @type {HTMLInputElement} */ (getById("frame"));
const lastIndex = frames.length - 1;
const maxLoss = Math.max(...frames.map(({ loss }) => loss));
const curvePoints = frames.map(
  ({ loss }, index) => `${(100 * index) / lastIndex},${100 * (1 - loss / maxLoss)}`,
);

function drawFrame() {
  const { update, loss, surface } = frames[slider.valueAsNumber];
  const probabilities = Array.from(new Uint8Array(decodeBase64(surface)), (byte) => byte / 255);
  drawSurface(
    /** @type {HTMLCanvasElement} */ (getById("surface")),
    probabilities,
    rows,
    POINT_RADIUS,
  );
  setText(getById("update"), update.toLocaleString("en"));
  setText(getById("loss"), loss.toFixed(3));
  slider.ariaValueText = `update ${update}, loss ${loss.toFixed(3)}`;
  getById("curve").setAttribute("points", curvePoints.slice(0, slider.valueAsNumber + 1).join(" "));
}

setText(getById("parameter-count"), String(parameterCount));
getById("full-curve").setAttribute("points", curvePoints.join(" "));
slider.max = String(lastIndex);
if (matchMedia("(prefers-reduced-motion: reduce)").matches) slider.valueAsNumber = lastIndex;
drawFrame();

const timer = setInterval(() => {
  if (slider.valueAsNumber === lastIndex) return clearInterval(timer);
  slider.stepUp();
  drawFrame();
}, FRAME_MILLISECONDS);
slider.oninput = () => {
  clearInterval(timer);
  drawFrame();
};
observeRestyle(getById("surface"), drawFrame);

enableOfflineUse();
navigator.serviceWorker?.ready.then(() =>
  setText(getById("offline-status"), "The site is stored here too, and now works offline."),
);
