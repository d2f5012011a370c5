/** Paths, content hashes and the build's cache. */

import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

export const PROJECT_DIRECTORY = path.resolve(import.meta.dirname, "../..");
export const SOURCE_DIRECTORY = path.join(PROJECT_DIRECTORY, "website/src");
export const LAB_DIRECTORY = path.join(PROJECT_DIRECTORY, "src/glassnet/lab/static");
const CACHE_DIRECTORY = path.join(PROJECT_DIRECTORY, "build/cache");

/** @param {Iterable<string | Uint8Array>} contents */
export function computeHash(contents) {
  const hash = createHash("sha256");
  for (const content of contents) hash.update(content);
  return hash.digest("hex").slice(0, 12);
}

/**
 * Return the sorted paths, relative to `directory`, of the files that match `patterns`.
 * @param {string} directory
 * @param {string[]} patterns
 */
export function findFiles(directory, patterns) {
  return fs
    .globSync(patterns, { cwd: directory, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(directory, path.resolve(directory, entry.parentPath, entry.name)))
    .map((name) => name.replaceAll(path.sep, "/"))
    .sort();
}

/**
 * @param {string} filePath its directory is created if necessary
 * @param {string | Uint8Array} content
 */
export function writeFile(filePath, content) {
  fs.mkdirSync(path.dirname(filePath), { recursive: true });
  fs.writeFileSync(filePath, content);
}

/**
 * Return a directory that `produce` has filled, now or in an earlier build with the same inputs.
 * @param {string} name
 * @param {string[]} inputPatterns relative to the project's root
 * @param {(directory: string) => unknown} produce
 */
export async function getCachedDirectory(name, inputPatterns, produce) {
  const inputs = findFiles(PROJECT_DIRECTORY, inputPatterns).flatMap((file) => [
    file,
    fs.readFileSync(path.join(PROJECT_DIRECTORY, file)),
  ]);
  const parent = path.join(CACHE_DIRECTORY, name);
  const directory = path.join(parent, computeHash(inputs));
  if (!fs.existsSync(directory)) {
    console.error(`Building ${name}…`);
    const incomplete = path.join(parent, "incomplete");
    fs.rmSync(parent, { recursive: true, force: true });
    fs.mkdirSync(incomplete, { recursive: true });
    await produce(incomplete);
    fs.renameSync(incomplete, directory);
  }
  return directory;
}
