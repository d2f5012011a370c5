/** Builds what the workers download: Pyodide, the wheels, glassnet and its WebAssembly kernels. */

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { loadPyodide } from "pyodide";
import { findFiles, getCachedDirectory, PROJECT_DIRECTORY } from "./files.js";

const PYODIDE_DIRECTORY = path.dirname(fileURLToPath(import.meta.resolve("pyodide")));
/** @type {import("pyodide").LockfileInfo} */
export const PYODIDE_INFO = JSON.parse(readPyodideFile("pyodide-lock.json").toString()).info;

const WHEEL_INPUTS = [
  "website/requirements.txt",
  "website/scripts/runtime.js",
  "node_modules/pyodide/package.json",
];
const KERNEL_INPUTS = ["src/glassnet/{core,backends}/**/*.py"];
/** For each directory that is on Python's path, the files to ship. */
const PACKAGE_FILES = {
  src: ["glassnet/*.py", "glassnet/{core,backends,nn,datasets,course,lab}/**/*.{py,txt}"],
  "website/python": ["glassnet_site/*.py"],
};
/** The parts of the wheels that neither glassnet nor a learner's network needs. */
const UNUSED_FILES = [
  "bin",
  "**/{tests,*.pyi}",
  "numpy/{f2py,fft,polynomial,testing}",
  "numpy/**/{include,_examples,*.a,*.pxd,lapack_lite.*}",
];

/** @param {string} name */
function readPyodideFile(name) {
  return fs.readFileSync(path.join(PYODIDE_DIRECTORY, name));
}

/**
 * Return a directory with `page-data.json`, and `NAME.gzip` for each name of `RUNTIME_FILES`.
 * @param {string} python an interpreter that has pip and glassnet's dependencies
 */
export async function buildRuntime(python) {
  /** @param {string[]} args */
  const runPython = (...args) =>
    execFileSync(python, args, {
      cwd: PROJECT_DIRECTORY,
      env: { ...process.env, PYTHONPATH: path.join(PROJECT_DIRECTORY, "src") },
      stdio: "inherit",
    });
  const wheelDirectory = await getCachedDirectory("wheels", WHEEL_INPUTS, (directory) => {
    runPython(
      ...["-m", "pip", "install", "--quiet", "--root-user-action=ignore", "--no-compile"],
      ...["--no-deps", "--only-binary=:all:", `--python-version=${PYODIDE_INFO.python}`],
      `--platform=pyemscripten_${PYODIDE_INFO.abi_version}_wasm32`,
      ...["--target", directory, "--requirement", "website/requirements.txt"],
    );
    for (const name of fs.globSync(UNUSED_FILES, { cwd: directory })) {
      fs.rmSync(path.join(directory, name), { recursive: true, force: true });
    }
  });
  const kernelDirectory = await getCachedDirectory("kernels", KERNEL_INPUTS, (directory) =>
    runPython("-m", "glassnet.backends.wasm", path.join(directory, "glassnet/backends/wasm")),
  );

  const packagePatterns = Object.entries(PACKAGE_FILES).flatMap(([root, patterns]) =>
    patterns.map((pattern) => `${root}/${pattern}`),
  );
  const inputs = [...WHEEL_INPUTS, ...packagePatterns];
  return getCachedDirectory("runtime", inputs, (directory) =>
    packageRuntime(directory, {
      ...PACKAGE_FILES,
      [wheelDirectory]: ["**"],
      [kernelDirectory]: ["**"],
    }),
  );
}

/**
 * @param {string} outputDirectory
 * @param {Record<string, string[]>} packageFiles file patterns by source directory
 */
async function packageRuntime(outputDirectory, packageFiles) {
  const pyodide = await loadPyodide({ env: { PYTHONDONTWRITEBYTECODE: "1" } });
  const sitePackages = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const [root, patterns] of Object.entries(packageFiles)) {
    const directory = path.resolve(PROJECT_DIRECTORY, root);
    for (const name of findFiles(directory, patterns)) {
      pyodide.FS.mkdirTree(path.posix.dirname(`${sitePackages}/${name}`));
      pyodide.FS.writeFile(`${sitePackages}/${name}`, fs.readFileSync(path.join(directory, name)));
    }
  }
  pyodide.pyimport("glassnet_site.program");
  const pageData = pyodide.pyimport("glassnet_site.recording").record_page_data();
  fs.writeFileSync(path.join(outputDirectory, "page-data.json"), pageData);

  const archives = pyodide.pyimport("glassnet_site.archives");
  const stdlibPath = pyodide.runPython("import json; json.__loader__.archive");
  const files = {
    loader: readPyodideFile("pyodide.asm.mjs"),
    interpreter: readPyodideFile("pyodide.asm.wasm"),
    stdlib: archives.create_stdlib_archive(stdlibPath).toJs(),
    packages: archives.create_packages_archive(sitePackages).toJs(),
  };
  for (const [name, content] of Object.entries(files)) {
    fs.writeFileSync(path.join(outputDirectory, `${name}.gzip`), gzipSync(content));
  }
}
