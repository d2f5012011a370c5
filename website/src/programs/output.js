/** Sends a program's output and exit code from its worker to `runner.js`. */

/** The first writes go out at once, so that they are seen even if the program never ends. */
const UNBUFFERED_WRITE_COUNT = 200;
const BUFFER_LENGTH = 65536;

export class ProgramOutput {
  #buffers = { stdout: "", stderr: "" };
  #writeCount = 0;
  hasExited = false;

  /**
   * @param {"stdout" | "stderr"} stream
   * @param {string} text
   */
  write(stream, text) {
    if (this.hasExited) return;
    this.#buffers[stream] += text;
    if (
      this.#writeCount++ < UNBUFFERED_WRITE_COUNT ||
      this.#buffers[stream].length > BUFFER_LENGTH
    ) {
      this.#flush();
    }
  }

  /** @param {number} exitCode */
  exit(exitCode) {
    if (!this.hasExited) this.#flush(exitCode & 0xff);
    this.hasExited = true;
  }

  /** @param {number} [exitCode] */
  #flush(exitCode) {
    postMessage({ type: "output", ...this.#buffers, exitCode });
    this.#buffers = { stdout: "", stderr: "" };
  }
}
