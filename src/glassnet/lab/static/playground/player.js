/** Play and pause: request one frame's updates, render the response, and repeat. */

import { h, setText } from "../shared/dom.js";
import { createSelect } from "../shared/fields.js";
import { clearMessage } from "../shared/notice.js";

/** @import {PlaygroundClient} from "./types" */

/**
 * 0 stands for a single update.
 * @type {Record<string, number>}
 */
const EPOCHS_PER_FRAME = { slow: 0, normal: 1, fast: 10 };
/** The frames in between get partial states: numbers that change faster can't be read. */
const FULL_STATE_INTERVAL_MILLISECONDS = 400;

/** @param {PlaygroundClient} client */
export function createPlayer(client) {
  let epochsPerFrame = EPOCHS_PER_FRAME.normal;
  let activeLoopId = 0;
  const button = h("button", { class: "play primary", onclick: togglePlayback }, "Play");
  const speedSelect = createSelect(
    "Speed",
    [
      ["slow", "Slow"],
      ["normal", "Normal"],
      ["fast", "Fast"],
    ],
    (name) => (epochsPerFrame = EPOCHS_PER_FRAME[name]),
  );
  speedSelect.setValue("normal");
  speedSelect.element.title = "Slow is one update a frame, Normal one epoch, and Fast ten epochs.";

  /** @param {boolean} isPlaying */
  function setPlaying(isPlaying) {
    activeLoopId++;
    client.isPlaying = isPlaying;
    setText(button, isPlaying ? "Pause" : "Play");
    button.classList.toggle("playing", isPlaying);
    // A screen reader can't read out dozens of status lines a second.
    document.querySelector(".status")?.setAttribute("aria-live", isPlaying ? "off" : "polite");
  }

  async function play() {
    setPlaying(true);
    clearMessage();
    const loopId = activeLoopId;
    let lastFullStateTime = -Infinity;
    while (loopId === activeLoopId && client.state) {
      const updateCount = epochsPerFrame * client.state.updatesPerEpoch || 1;
      const nextFrame = new Promise(requestAnimationFrame);
      const allowPartial = performance.now() < lastFullStateTime + FULL_STATE_INTERVAL_MILLISECONDS;
      const succeeded = await client.dispatch({ type: "Play", updateCount, allowPartial });
      if (!allowPartial) lastFullStateTime = performance.now();
      if (loopId === activeLoopId && (!succeeded || client.state.stopped)) {
        setPlaying(false);
        client.rerender();
      }
      await nextFrame;
    }
  }

  function pause() {
    if (!client.isPlaying) return;
    setPlaying(false);
    client.dispatch({ type: "Resume" }); // for a full state
  }

  function togglePlayback() {
    if (client.isPlaying) pause();
    else play();
  }

  // Playback would otherwise go on to change the run that the user has returned to.
  addEventListener("popstate", () => setPlaying(false));
  return { controls: [button, speedSelect.element], play, pause };
}
