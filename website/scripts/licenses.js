/** The licence notices of everything that the site redistributes. */

import fs from "node:fs";
import path from "node:path";
import { findFiles, LAB_DIRECTORY, PROJECT_DIRECTORY } from "./files.js";

const RUNTIME_NOTICE = `The files in runtime/ are gzip streams. They hold Pyodide (Mozilla Public License 2.0, with source at
https://github.com/pyodide/pyodide), which includes CPython (https://docs.python.org/3/license.html).
The packages archive holds NumPy and msgspec, with their licences in its .dist-info directories.`;

/** @param {Iterable<string>} inputPaths the bundled files, relative to the project's root */
export function collectLicenses(inputPaths) {
  const packageNames = [...inputPaths].flatMap(
    (input) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(input)?.[1] ?? [],
  );
  const directories = new Map([
    ["glassnet", PROJECT_DIRECTORY],
    ["Inter", path.join(LAB_DIRECTORY, "fonts")],
  ]);
  for (const name of packageNames.sort()) {
    directories.set(name, path.join(PROJECT_DIRECTORY, "node_modules", name));
  }
  const notices = [...directories].flatMap(([name, directory]) =>
    findFiles(directory, ["LICENSE*"]).map(
      (file) => `==== ${name} ====\n\n${fs.readFileSync(path.join(directory, file), "utf8")}`,
    ),
  );
  return [RUNTIME_NOTICE, ...notices].join("\n\n");
}
