/** Runs the learner's program on inputs that `glassnet_site.course` chooses, and has it judged. */

import { ProgramRunner } from "../programs/runner.js";
import { Dispatcher } from "../runtime/dispatcher.js";

/** @import {ExpectedBoundary, Language, Limits, ProgramBoundary, StageResult} from "./types" */
/** @typedef {{language: Language, source: string}} Program */

/** A boundary's requests are larger than any case of the checker. */
const BOUNDARY_TIMEOUT_FACTOR = 4;

export class Checker {
  #dispatcher = new Dispatcher("course");
  #runners = { python: new ProgramRunner("python"), javascript: new ProgramRunner("javascript") };
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #limits;

  /** @param {Limits} limits */
  constructor(limits) {
    this.#limits = limits;
  }

  /**
   * Start a language's runner before it is needed. A check reports any failure.
   * @param {Language} language
   */
  prepareRunner(language) {
    this.#runners[language].start().catch(() => {});
  }

  /**
   * @param {Program} program
   * @param {number} stage
   * @param {AbortSignal} signal frees the runner after the current run, and rejects the result
   * @returns {Promise<StageResult & {wasKilled: boolean}>}
   */
  checkStage({ language, source }, stage, signal) {
    return this.#enqueue(async () => {
      const { inputs } = await this.#dispatcher.send({ type: "get-inputs", stage });
      const results = await this.#runners[language].runAll(source, inputs, this.#limits, signal);
      const result = await this.#dispatcher.send({ type: "check", stage, results });
      return { ...result, wasKilled: results.some((run) => run.kill_reason) };
    });
  }

  /**
   * @param {number} stage
   * @param {string} dataset
   * @returns {Promise<ExpectedBoundary>}
   */
  getExpectedBoundary(stage, dataset) {
    return this.#dispatcher.send({ type: "get-expected-boundary", stage, dataset });
  }

  /**
   * @param {Program} program
   * @param {number} stage
   * @param {string} dataset
   * @param {AbortSignal} signal as in `checkStage`
   * @returns {Promise<ProgramBoundary>}
   */
  computeProgramBoundary({ language, source }, stage, dataset, signal) {
    const timeoutSeconds = BOUNDARY_TIMEOUT_FACTOR * this.#limits.timeoutSeconds;
    const limits = { ...this.#limits, timeoutSeconds };
    return this.#enqueue(async () => {
      let response = await this.#dispatcher.send({ type: "start-boundary", stage, dataset });
      while (response.inputs) {
        const results = await this.#runners[language].runAll(
          source,
          response.inputs,
          limits,
          signal,
        );
        response = await this.#dispatcher.send({ type: "resume-boundary", results });
      }
      return response;
    });
  }

  /**
   * A runner serves one job at a time.
   * @template T
   * @param {() => Promise<T>} job
   */
  #enqueue(job) {
    const result = this.#queue.then(job);
    this.#queue = result.catch(() => {});
    return result;
  }
}
