/** Replaces the lab's `shared/transport.js`: a worker answers in place of the server. */

import { Dispatcher } from "../runtime/dispatcher.js";
import { ROOT_URL } from "../runtime/paths.js";
import { VIEWS } from "../views.js";

/**
 * The page's first requests, with the responses that they got at build time.
 * @type {{request: object, response: object}[]}
 */
const recordedExchanges = PAGE_DATA;
const dispatcher = new Dispatcher("lab");

export const homeUrl = ROOT_URL.pathname;

export async function getViews() {
  return VIEWS.map((view) => ({ ...view, href: `${homeUrl}${view.name}/` }));
}

/**
 * Never rejects. A recorded request is answered at once, so the first screen does not wait for
 * Python. The worker still gets it, and so has the run open when the next request arrives.
 * @param {Record<string, unknown>} message
 * @returns {Promise<any>}
 */
export async function send(message) {
  const response = dispatcher.send(message).catch((error) => ({ error: error.message }));
  const recorded = recordedExchanges.find(({ request }) =>
    Object.entries(request).every(([key, value]) => message[key] === value),
  );
  return recorded ? structuredClone(recorded.response) : response;
}
