/** Runs each `{source, input}` as `node mynet.js < input`. */

import { createModuleScope, ExitSignal, PROGRAM_NAME } from "./node.js";
import { ProgramOutput } from "./output.js";

// TypeScript cannot load the DOM's types and a worker's in one project.
const worker = /** @type {any} */ (self);
const builtinGlobals = new Set(Object.keys(globalThis));

/** The last source that compiled, as a function of the module's scope. */
let program = { source: "", main: () => {} };
/** @type {ProgramRun | undefined} */
let currentRun;

/** One run. As in Node.js, it ends when no timer is pending. */
class ProgramRun {
  output = new ProgramOutput();
  /** @type {Set<number>} */
  #timers = new Set();

  /** @param {string} input */
  constructor(input) {
    this.scope = createModuleScope(input, this.output, this.#schedule, this.#cancel);
  }

  /** @type {(callback: (...values: unknown[]) => void, delay?: number, ...values: unknown[]) => number} */
  #schedule = (callback, delay, ...values) => {
    const timer = self.setTimeout(() => {
      this.#cancel(timer);
      if (!this.output.hasExited) callback(...values);
    }, delay);
    this.#timers.add(timer);
    return timer;
  };

  /** @type {(timer: number) => void} */
  #cancel = (timer) => {
    clearTimeout(timer);
    this.#timers.delete(timer);
    // The callback's promises settle, and their rejections are reported, before this task runs.
    setTimeout(() => this.#timers.size || this.output.exit(this.scope.process.exitCode));
  };

  /**
   * @param {unknown} error uncaught
   * @param {number} [lineNumber]
   */
  fail(error, lineNumber) {
    if (error instanceof ExitSignal || this.output.hasExited) return;
    if (this.scope.process.emit("uncaughtException", error)) return;
    // Stack traces differ between browsers, but each frame has a URL, a line and a column.
    const stack = (error instanceof Error && error.stack) || "";
    const lineNumbers = [...stack.matchAll(/blob:\S+:(\d+):\d+/g)].map((match) => match[1]);
    // The line after the source's last belongs to the wrapper of `compileProgram`.
    const frames = lineNumbers.length
      ? lineNumbers.filter((line) => Number(line) <= program.source.split("\n").length)
      : [lineNumber].filter(Boolean);
    const message = String(error).replace(/Failed to execute 'importScripts'[^:]*: /, "");
    const trace = frames.map((line) => `    at ${PROGRAM_NAME}:${line}\n`).join("");
    this.output.write("stderr", `${message}\n${trace}`);
    this.output.exit(1);
  }
}

/**
 * Unlike `new Function`, a script reports the line number of a syntax error.
 * @param {string} source
 * @param {string[]} parameterNames
 */
function compileProgram(source, parameterNames) {
  // The inner function lets the program declare its own `process` or `console`.
  const body = `(function () {${source.replace(/^#!/, "//")}\n})()`;
  const url = URL.createObjectURL(
    new Blob([`self.main = (${parameterNames}) => ${body}`], { type: "text/javascript" }),
  );
  try {
    worker.importScripts(url);
  } finally {
    URL.revokeObjectURL(url);
  }
  return { source, main: worker.main };
}

addEventListener("message", ({ data }) => {
  const { scope } = (currentRun = new ProgramRun(data.input));
  if (data.source !== program.source) program = compileProgram(data.source, Object.keys(scope));
  // An assignment to an undeclared variable creates a global, which must not outlive its run.
  for (const name of Object.keys(globalThis)) if (!builtinGlobals.has(name)) delete worker[name];
  Reflect.apply(program.main, undefined, Object.values(scope));
});
addEventListener("error", (event) => {
  event.preventDefault();
  currentRun?.fail(event.error ?? event.message, event.lineno);
});
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  currentRun?.fail(event.reason);
});
postMessage({ type: "ready" });
