/** `node website/scripts/build.js PYTHON` writes the static site to build/site/. */

import fs from "node:fs";
import path from "node:path";
import { Bundler } from "./bundle.js";
import { computeHash, findFiles, PROJECT_DIRECTORY, SOURCE_DIRECTORY, writeFile } from "./files.js";
import { collectLicenses } from "./licenses.js";
import { writePages } from "./pages.js";
import { buildRuntime, PYODIDE_INFO } from "./runtime.js";

const SITE_DIRECTORY = path.join(PROJECT_DIRECTORY, "build/site");

/** @param {string} runtimeDirectory */
function copyRuntimeFiles(runtimeDirectory) {
  const entries = findFiles(runtimeDirectory, ["*.gzip"]).map((fileName) => {
    const name = path.basename(fileName, ".gzip");
    const content = fs.readFileSync(path.join(runtimeDirectory, fileName));
    // Not ".gz", for which some servers send a Content-Encoding that makes the browser decompress.
    const sitePath = `runtime/${name}-${computeHash([content])}.bin`;
    writeFile(path.join(SITE_DIRECTORY, sitePath), content);
    return [name, { path: sitePath, size: content.length }];
  });
  return Object.fromEntries(entries);
}

/**
 * @param {Bundler} bundler
 * @param {Record<string, unknown>} constants
 */
async function bundleWorkers(bundler, constants) {
  /** @type {(name: string, directory: string, format?: "iife") => Promise<string>} */
  const bundleWorker = async (name, directory, format) => {
    const source = path.join(SOURCE_DIRECTORY, directory, `${name}.worker.js`);
    return (await bundler.bundle(`assets/${name}.worker-[hash]`, [source], constants, format))
      .script;
  };
  return {
    dispatch: await bundleWorker("dispatch", "runtime"),
    python: await bundleWorker("python", "programs"),
    javascript: await bundleWorker("javascript", "programs", "iife"),
  };
}

const runtimeDirectory = await buildRuntime(process.argv[2] ?? "python3").catch((error) => {
  // Node.js would print the line that threw, which in Pyodide is a megabyte long.
  console.error(`error: ${error.message}`);
  process.exit(1);
});
const pageData = JSON.parse(fs.readFileSync(path.join(runtimeDirectory, "page-data.json"), "utf8"));

// Keep the directory itself, as a server may be running in it.
for (const name of fs.globSync("*", { cwd: SITE_DIRECTORY })) {
  fs.rmSync(path.join(SITE_DIRECTORY, name), { recursive: true });
}
const bundler = new Bundler(SITE_DIRECTORY);
const constants = { PYODIDE_INFO, RUNTIME_FILES: copyRuntimeFiles(runtimeDirectory) };
const workerPaths = await bundleWorkers(bundler, constants);
await writePages(bundler, { ...constants, WORKER_PATHS: workerPaths }, pageData);
writeFile(path.join(SITE_DIRECTORY, "licenses.txt"), collectLicenses(bundler.inputPaths));

const paths = findFiles(SITE_DIRECTORY, ["**/*.{html,txt}", "assets/*"]);
const version = computeHash(paths.map((name) => fs.readFileSync(path.join(SITE_DIRECTORY, name))));
await bundler.bundle(
  "service-worker",
  [path.join(SOURCE_DIRECTORY, "service-worker.js")],
  { ...constants, PRECACHE: { version, paths } },
  "iife",
);

const byteCount = findFiles(SITE_DIRECTORY, ["**"])
  .map((name) => fs.statSync(path.join(SITE_DIRECTORY, name)).size)
  .reduce((total, size) => total + size);
console.log(`Wrote ${path.relative("", SITE_DIRECTORY)} (${(byteCount / 1e6).toFixed(1)} MB).`);
