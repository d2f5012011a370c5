/** Bundles scripts and style sheets with esbuild, into files with a content hash in their names. */

import path from "node:path";
import * as esbuild from "esbuild";
import { LAB_DIRECTORY, PROJECT_DIRECTORY, SOURCE_DIRECTORY } from "./files.js";

const LAB_TRANSPORT = path.join(LAB_DIRECTORY, "shared/transport.js");

/**
 * The one difference between the site's lab and the local one.
 * @type {esbuild.Plugin}
 */
const replaceTransport = {
  name: "replace-transport",
  setup(build) {
    build.onResolve({ filter: /\/transport\.js$/ }, (args) =>
      path.resolve(args.resolveDir, args.path) === LAB_TRANSPORT
        ? { path: path.join(SOURCE_DIRECTORY, "lab/transport.js") }
        : undefined,
    );
  },
};

export class Bundler {
  /**
   * Every source file that is in a bundle, relative to the project's root.
   * @type {Set<string>}
   */
  inputPaths = new Set();

  /** @param {string} siteDirectory */
  constructor(siteDirectory) {
    this.siteDirectory = siteDirectory;
  }

  /**
   * Write the bundles of `sourcePaths`, and return their paths relative to the site's root.
   * @param {string} entryName an esbuild template for those paths, without the extension
   * @param {string[]} sourcePaths
   * @param {Record<string, unknown>} constants values for the names in `src/globals.d.ts`
   * @param {esbuild.Format} format
   */
  async bundle(entryName, sourcePaths, constants, format = "esm") {
    const contents = sourcePaths.map((source) => `import ${JSON.stringify(source)};`).join("");
    const { metafile } = await esbuild.build({
      stdin: { contents, resolveDir: PROJECT_DIRECTORY },
      absWorkingDir: PROJECT_DIRECTORY,
      outdir: this.siteDirectory,
      entryNames: entryName,
      assetNames: "assets/[name]-[hash]",
      bundle: true,
      minify: true,
      metafile: true,
      format,
      // Pyodide's loader imports these only under Node.js.
      external: ["node:*", "ws"],
      // KaTeX offers each font in three formats, and every current browser takes the first.
      loader: { ".woff2": "file", ".svg": "file", ".woff": "empty", ".ttf": "empty" },
      define: Object.fromEntries(
        Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]),
      ),
      plugins: [replaceTransport],
    });
    for (const inputPath of Object.keys(metafile.inputs)) this.inputPaths.add(inputPath);
    const outputPaths = Object.keys(metafile.outputs).map((output) =>
      path
        .relative(this.siteDirectory, path.resolve(PROJECT_DIRECTORY, output))
        .replaceAll(path.sep, "/"),
    );
    return {
      script: /** @type {string} */ (outputPaths.find((output) => output.endsWith(".js"))),
      styleSheet: outputPaths.find((output) => output.endsWith(".css")),
    };
  }
}
