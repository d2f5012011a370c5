/** `node run_pyodide.js ARCHIVE SCRIPT` runs a Python script with the site's packages archive. */

import fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { loadPyodide } from "pyodide";

const [archivePath, scriptPath] = process.argv.slice(2);
const pyodide = await loadPyodide({ env: { PYTHONOPTIMIZE: "2" } });
const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
const archive = new Uint8Array(gunzipSync(fs.readFileSync(archivePath)));
pyodide.unpackArchive(archive, "zip", { extractDir });
try {
  pyodide.runPython(fs.readFileSync(scriptPath, "utf8"));
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
}
