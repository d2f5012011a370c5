/** The part of Node.js that a program needs to read standard input and write standard output. */

import { Buffer } from "buffer";
import { EventEmitter } from "events";
import { format, inspect } from "node-inspect-extracted";

/** @import {ProgramOutput} from "./output.js" */

export const PROGRAM_NAME = "mynet.js";

/** Thrown by `process.exit` to unwind the program's stack. */
export class ExitSignal {}

/** A readable stream that has all of its chunks from the start. */
class InputStream extends EventEmitter {
  /** @type {unknown[]} */
  #chunks;
  #eventNames;
  fd = 0;

  /**
   * @param {unknown[]} chunks
   * @param {[chunk: string, end: string]} eventNames
   */
  constructor(chunks, eventNames) {
    super();
    this.#chunks = chunks;
    this.#eventNames = eventNames;
  }

  setEncoding() {
    this.#chunks = this.#chunks.map(String);
    return this;
  }

  resume() {
    return this;
  }

  read() {
    return this.#chunks.shift() ?? null;
  }

  close() {
    this.#chunks = [];
  }

  /** Emit every chunk, and then the end of the stream. */
  flow() {
    const [chunkEvent, endEvent] = this.#eventNames;
    this.emit("readable");
    while (this.#chunks.length && this.listenerCount(chunkEvent))
      this.emit(chunkEvent, this.read());
    this.emit(endEvent);
  }

  async *[Symbol.asyncIterator]() {
    while (this.#chunks.length) yield this.read();
  }
}

/**
 * Create the variables that Node.js puts in a CommonJS module's scope, for one run.
 * @param {string} input
 * @param {ProgramOutput} output
 * @param {(callback: () => void, delay?: number) => number} schedule a timer that keeps the run alive
 * @param {(timer: number) => void} cancel
 */
export function createModuleScope(input, output, schedule, cancel) {
  /** @param {"stdout" | "stderr"} stream */
  const createOutputStream = (stream) => ({
    fd: stream === "stdout" ? 1 : 2,
    /** @type {(chunk: unknown, ...rest: unknown[]) => boolean} */
    write(chunk, ...rest) {
      output.write(stream, String(chunk));
      const callback = rest.at(-1);
      if (typeof callback === "function") schedule(() => callback());
      return true;
    },
  });
  /** @type {(chunks: unknown[], eventNames: [string, string]) => InputStream} */
  const openInputStream = (chunks, eventNames) => {
    const stream = new InputStream(chunks, eventNames);
    schedule(() => stream.flow());
    return stream;
  };

  const process = Object.assign(new EventEmitter(), {
    argv: ["node", PROGRAM_NAME],
    env: {},
    exitCode: 0,
    stdin: openInputStream([Buffer.from(input)], ["data", "end"]),
    stdout: createOutputStream("stdout"),
    stderr: createOutputStream("stderr"),
    nextTick: queueMicrotask.bind(globalThis),
    /** @param {number} [code] */
    exit(code) {
      output.exit(code ?? process.exitCode);
      throw new ExitSignal();
    },
  });

  const fs = {
    /** @type {(path: unknown, encoding?: unknown) => string | Buffer} */
    readFileSync(path, encoding) {
      if (path !== 0 && path !== "/dev/stdin") {
        throw new Error(`this page has no file ${inspect(path)}; read standard input, which is 0`);
      }
      return encoding ? input : Buffer.from(input);
    },
    /** @type {(descriptor: number, chunk: unknown) => void} */
    writeSync(descriptor, chunk) {
      (descriptor === 2 ? process.stderr : process.stdout).write(chunk);
    },
  };
  const readline = {
    createInterface: () => openInputStream(input.trimEnd().split("\n"), ["line", "close"]),
  };
  const modules = new Map(
    Object.entries({ buffer: { Buffer }, fs, process, readline, util: { format, inspect } }),
  );
  const module = { exports: {} };
  /** @param {string} name */
  function require(name) {
    const found = modules.get(name.replace(/^node:/, ""));
    if (found) return found;
    throw new Error(
      `Cannot find module '${name}'; this page has ${[...modules.keys()].join(", ")}`,
    );
  }

  /** @type {(stream: "stdout" | "stderr") => (...values: unknown[]) => void} */
  const createLogger =
    (stream) =>
    (...values) =>
      output.write(stream, `${format(...values)}\n`);
  const [log, error] = [createLogger("stdout"), createLogger("stderr")];

  return {
    Buffer,
    console: { ...console, log, info: log, debug: log, dir: log, table: log, error, warn: error },
    exports: module.exports,
    global: globalThis,
    module,
    process,
    require: Object.assign(require, { main: module }),
    setTimeout: schedule,
    setImmediate: schedule,
    clearTimeout: cancel,
  };
}
