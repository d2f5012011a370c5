/** Runs each `{source, input}` as `python mynet.py < input`, in an interpreter of its own. */

import { startPyodide } from "../runtime/pyodide.js";
import { ProgramOutput } from "./output.js";

let output = new ProgramOutput();

/** @param {"stdout" | "stderr"} stream */
function createWriter(stream) {
  const decoder = new TextDecoder();
  return {
    isatty: false,
    /** @param {Uint8Array} bytes */
    write(bytes) {
      output.write(stream, decoder.decode(bytes, { stream: true }));
      return bytes.length;
    },
  };
}

try {
  const pyodide = await startPyodide();
  pyodide.setStdout(createWriter("stdout"));
  pyodide.setStderr(createWriter("stderr"));
  const runProgram = pyodide.pyimport("glassnet_site.program").run_program;
  // `run_program` replaces this device with a file that holds the input.
  pyodide.FS.unlink("/dev/stdin");
  addEventListener("message", ({ data }) => {
    output = new ProgramOutput();
    output.exit(runProgram(data.source, data.input));
  });
  postMessage({ type: "ready" });
} catch (error) {
  console.error(error);
  postMessage({ type: "failed" });
}
