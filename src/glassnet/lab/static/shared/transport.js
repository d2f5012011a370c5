/**
 * The way to `Lab.dispatch`, and the URLs of the views. No other module knows either, so the site
 * replaces this one with a module that calls a web worker.
 */

/** @import {ViewList} from "./messages" */

const ROOT_URL = new URL("../../", import.meta.url);

/**
 * Where the brand in the header links to, if anywhere.
 * @type {string | null}
 */
export const homeUrl = null;

let startCommand = "glassnet lab";

/**
 * Send one request. Resolves to its response or to `{error, code}`, and never rejects.
 * @param {{type: string}} request
 * @returns {Promise<any>}
 */
export async function send(request) {
  try {
    const options = { method: "POST", body: JSON.stringify(request) };
    return await (await fetch(new URL("api", ROOT_URL), options)).json();
  } catch {
    const error = `The lab's server isn't answering. Start it again with “${startCommand}”; this page's address still holds your run.`;
    return { error, code: "unreachable" };
  }
}

/** @returns {Promise<{name: string, title: string, href: string}[]>} */
export async function getViews() {
  /** @type {Partial<ViewList>} */
  const { views = [], command = startCommand } = await send({ type: "ListViews" });
  startCommand = command;
  return views.map(({ name, title }) => {
    return { name, title, href: new URL(name === "lesson" ? "./" : name, ROOT_URL).href };
  });
}
