/** Runs a learner's program in a worker, which is terminated if the program does not end. */

import { ROOT_URL } from "../runtime/paths.js";

/** @import {Language, Limits, ProcessResult} from "../course/types" */

export class ProgramRunner {
  /** @type {Promise<Worker> | undefined} */
  #starting;

  /** @param {Language} language */
  constructor(language) {
    this.language = language;
  }

  /** Start the worker, unless it is running. After a failure, the next call tries again. */
  start() {
    this.#starting ??= new Promise((resolve, reject) => {
      // The JavaScript worker is a classic script, as a CommonJS program runs in sloppy mode.
      const type = this.language === "python" ? "module" : "classic";
      const worker = new Worker(new URL(WORKER_PATHS[this.language], ROOT_URL), { type });
      const fail = () => {
        worker.terminate();
        this.#starting = undefined;
        reject(new Error("The program runner did not start. Check your connection and try again."));
      };
      worker.onerror = fail;
      worker.onmessage = ({ data }) => (data.type === "ready" ? resolve(worker) : fail());
    });
    return this.#starting;
  }

  /**
   * Run `source` once for each of `inputs`, until a run has to be stopped. One call at a time.
   * @param {string} source
   * @param {string[]} inputs
   * @param {Limits} limits
   * @param {AbortSignal} [signal] checked before each run
   */
  async runAll(source, inputs, limits, signal) {
    const worker = await this.start();
    const results = [];
    for (const input of inputs) {
      signal?.throwIfAborted();
      const result = await runOnce(worker, source, input, limits);
      results.push(result);
      if (result.kill_reason) {
        worker.terminate();
        this.#starting = undefined;
        // The replacement starts while the learner reads the result. `runAll` reports a failure.
        this.start().catch(() => {});
        break;
      }
    }
    return results;
  }
}

/**
 * @param {Worker} worker
 * @param {string} source
 * @param {string} input
 * @param {Limits} limits
 * @returns {Promise<ProcessResult>}
 */
function runOnce(worker, source, input, { timeoutSeconds, maxOutputBytes }) {
  let stdout = "";
  let stderr = "";
  return new Promise((resolve) => {
    /** @type {(exitCode: number, killReason?: string) => void} */
    const finish = (exitCode, killReason = "") => {
      clearTimeout(timer);
      worker.onmessage = worker.onerror = null;
      resolve({ stdout, stderr, exit_code: exitCode, kill_reason: killReason });
    };
    const timer = setTimeout(
      finish,
      1000 * timeoutSeconds,
      1,
      `timed out after ${timeoutSeconds} s`,
    );
    worker.onerror = (event) => {
      event.preventDefault();
      finish(1, `crashed its interpreter (${event.message})`);
    };
    worker.onmessage = ({ data }) => {
      stdout += data.stdout;
      stderr += data.stderr;
      if (Math.max(stdout.length, stderr.length) > maxOutputBytes) {
        finish(1, `printed more than ${maxOutputBytes / 2 ** 20} MiB`);
      } else if (data.exitCode !== undefined) {
        finish(data.exitCode);
      }
    };
    worker.postMessage({ source, input });
  });
}
