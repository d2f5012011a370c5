/** The decision boundary of the learner's program, beside the right one. */

import { getById, observeRestyle, setText } from "#lab/shared/dom.js";
import { drawSurface } from "../surface.js";

/** @import {Checker, Program} from "./checker.js" */

const POINT_RADIUS = 0.014;
/**
 * What the program contributes to its picture, by stage.
 * @type {Record<number, string>}
 */
const DESCRIPTIONS = {
  6: "Your neuron trains on these points, and then classifies the whole plane. One neuron can only draw a straight line.",
  7: "The page gives your forward pass a trained network with six hidden units, and calls it for each point of a grid.",
  8: "The page trains a network with six hidden units by gradient descent. Every gradient comes from your program.",
  9: "Your program trains a network with six hidden units on these points, in batches.",
};

/** @param {string} id */
function getCanvas(id) {
  return /** @type {HTMLCanvasElement} */ (getById(id));
}

export class BoundaryPanel {
  #checker;
  #controller = new AbortController();
  #stage = 1;
  /** @type {Program | undefined} */
  #program;
  #redraw = () => {};

  /** @param {Checker} checker */
  constructor(checker) {
    this.#checker = checker;
    getById("dataset").onchange = () => this.show(this.#stage, this.#program);
    observeRestyle(getById("boundary"), () => this.#redraw());
  }

  /**
   * Draw the right boundary of `stage`, and that of `program` if there is one. This cancels any
   * drawing that is in progress.
   * @param {number} stage
   * @param {Program} [program]
   */
  async show(stage, program) {
    this.#controller.abort();
    const { signal } = (this.#controller = new AbortController());
    [this.#stage, this.#program] = [stage, program];
    getById("boundary").hidden = !(stage in DESCRIPTIONS);
    if (!(stage in DESCRIPTIONS)) return;

    const dataset = String(
      new FormData(/** @type {HTMLFormElement} */ (getById("dataset"))).get("dataset"),
    );
    setText(getById("boundary-description"), DESCRIPTIONS[stage]);
    this.#redraw = () => {};
    for (const id of ["program-boundary", "expected-boundary"])
      getCanvas(id).getContext("2d")?.reset();
    setText(getById("agreement"), "");
    setText(
      getById("boundary-placeholder"),
      program ? "Running your program…" : "Press Check to draw it",
    );
    try {
      const expected = await this.#checker.getExpectedBoundary(stage, dataset);
      signal.throwIfAborted();
      /** @param {number[]} [probabilities] */
      const draw = (probabilities) => {
        this.#redraw = () => draw(probabilities);
        drawSurface(getCanvas("expected-boundary"), expected.probabilities, expected, POINT_RADIUS);
        drawSurface(getCanvas("program-boundary"), probabilities, expected, POINT_RADIUS);
      };
      draw();
      if (!program) return;
      const actual = await this.#checker.computeProgramBoundary(program, stage, dataset, signal);
      signal.throwIfAborted();
      if ("failure" in actual) throw new Error(actual.failure);
      draw(actual.probabilities);
      const percent = Math.floor(1000 * actual.agreement) / 10;
      setText(getById("boundary-placeholder"), "");
      setText(getById("agreement"), `The two give the same class on ${percent}% of the plane.`);
    } catch (error) {
      if (signal.aborted) return;
      setText(getById("boundary-placeholder"), "Nothing to draw");
      setText(getById("agreement"), /** @type {Error} */ (error).message);
    }
  }
}
