/** The explained row and its edits in the URL: `explain=12&cell.3=41.5&held_out=1`. */

/**
 * @typedef {object} RowSelection
 * @property {number | null} rowNumber null is the typical row
 * @property {Record<number, string>} edits by feature index
 * @property {boolean} heldOut
 */

const CELL_KEY = /^cell\.(\d{1,6})$/;
/** Browsers refuse more than about 100 URL changes in ten seconds. */
const MIN_WRITE_INTERVAL_MILLISECONDS = 120;

let lastWriteTime = -Infinity;

/** @param {string} key */
export function isRowKey(key) {
  return key === "explain" || key === "held_out" || CELL_KEY.test(key);
}

/**
 * Returns null if the URL selects no row.
 * @returns {RowSelection | null}
 */
export function readRowSelection() {
  const query = new URLSearchParams(location.search);
  const row = query.get("explain") ?? "";
  if (!/^(typical|\d{1,9})$/.test(row)) return null;
  const edits = [...query].flatMap(([key, text]) => {
    const match = CELL_KEY.exec(key);
    return match ? [[Number(match[1]), text]] : [];
  });
  return {
    rowNumber: row === "typical" ? null : Number(row),
    edits: Object.fromEntries(edits),
    heldOut: query.has("held_out"),
  };
}

/**
 * Resolves once the URL holds the selection that `getSelection` returns by then.
 * @param {() => RowSelection} getSelection
 */
export async function writeRowSelection(getSelection) {
  const delay = lastWriteTime + MIN_WRITE_INTERVAL_MILLISECONDS - performance.now();
  if (delay > 0) await new Promise((resolve) => setTimeout(resolve, delay));
  lastWriteTime = performance.now();
  const selection = getSelection();
  const query = new URLSearchParams({ explain: String(selection.rowNumber ?? "typical") });
  if (selection.heldOut) query.set("held_out", "1");
  for (const [index, text] of Object.entries(selection.edits)) query.set(`cell.${index}`, text);
  const runPairs = location.search
    .slice(1)
    .split("&")
    .filter((pair) => pair && !isRowKey(pair.split("=")[0]));
  const search = `?${[...runPairs, query].join("&")}`;
  history.replaceState(null, "", location.pathname + search);
  sessionStorage.setItem(location.pathname, search);
}
