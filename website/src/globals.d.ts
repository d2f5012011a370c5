/** Constants that `scripts/bundle.js` substitutes. Each path is relative to the site's root. */

interface RuntimeFile {
  path: string;
  /** In bytes, compressed. */
  size: number;
}

declare const RUNTIME_FILES: Record<"loader" | "interpreter" | "stdlib" | "packages", RuntimeFile>;
declare const PYODIDE_INFO: import("pyodide").LockfileInfo;
declare const WORKER_PATHS: Record<"dispatch" | "python" | "javascript", string>;
/** This page's entry in the result of `glassnet_site.recording.record_page_data`. */
declare const PAGE_DATA: any;
/** The files besides `RUNTIME_FILES`, and a hash of their contents. */
declare const PRECACHE: { version: string; paths: string[] };
