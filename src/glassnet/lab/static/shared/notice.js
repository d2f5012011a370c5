/** The page's one alert, for messages to the user. */

import { h, replaceChildren } from "./dom.js";
import { formatSentence } from "./format.js";

export const noticeElement = h("div", { class: "notice", role: "alert" });

/** @type {unknown} */
let currentOwner;

/**
 * Show a message until it is dismissed, replaced, or cleared by its owner.
 * @param {string} message
 * @param {unknown} [owner]
 */
export function showMessage(message, owner) {
  currentOwner = owner;
  replaceChildren(
    noticeElement,
    h("p", {}, formatSentence(message)),
    h("button", { onclick: () => clearMessage() }, "Dismiss"),
  );
}

/**
 * Clear the message. With `owner`, only if that owner showed it.
 * @param {unknown} [owner]
 */
export function clearMessage(owner) {
  if (owner === undefined || owner === currentOwner) replaceChildren(noticeElement);
}
