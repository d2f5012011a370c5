/** Starts Pyodide in a worker, with NumPy, msgspec and glassnet installed. */

import { loadPyodide } from "pyodide";
import { loadRuntimeFile } from "./download.js";
import { ROOT_URL } from "./paths.js";

/**
 * The files are compressed at build time, because a plain file server compresses nothing.
 * @param {RuntimeFile} file
 * @param {string} type the MIME type of the result
 */
async function decompressFile({ path }, type) {
  const compressed = await loadRuntimeFile(ROOT_URL, path);
  const stream = compressed.stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream, { headers: { "Content-Type": type } }).blob();
}

/** @param {() => void} [onDownloaded] called when only computation remains */
export async function startPyodide(onDownloaded) {
  const packages = decompressFile(RUNTIME_FILES.packages, "application/zip");
  packages.then(onDownloaded, () => {});
  const blobs = await Promise.all([
    decompressFile(RUNTIME_FILES.loader, "text/javascript"),
    decompressFile(RUNTIME_FILES.interpreter, "application/wasm"),
    decompressFile(RUNTIME_FILES.stdlib, "application/zip"),
  ]);
  const urls = blobs.map((blob) => URL.createObjectURL(blob));
  const [loaderUrl, interpreterUrl, stdlibUrl] = urls;
  const pyodide = await loadPyodide({
    // Pyodide appends "pyodide.asm.wasm" to indexURL. After "#", that is a fragment, which fetch ignores.
    indexURL: `${interpreterUrl}#/`,
    stdLibURL: stdlibUrl,
    // The shipped bytecode has no docstrings, which NumPy tolerates only at this level.
    env: { PYTHONOPTIMIZE: "2" },
    lockFileContents: { info: PYODIDE_INFO, packages: {} },
    createPyodideModule: (await import(loaderUrl)).default,
  });
  for (const url of urls) URL.revokeObjectURL(url);
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  pyodide.unpackArchive(await (await packages).arrayBuffer(), "zip", { extractDir });
  return pyodide;
}
