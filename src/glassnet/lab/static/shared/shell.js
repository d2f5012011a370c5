/** The header that every view has: the navigation, the link button and the alert. */

import { h, setText } from "./dom.js";
import { noticeElement, showMessage } from "./notice.js";
import { getViews, homeUrl } from "./transport.js";

const COPIED_LABEL_MILLISECONDS = 1500;

/**
 * A button that copies text to the clipboard, and confirms that for a moment.
 * @param {string} label
 * @param {() => string | Promise<string>} getText
 */
export function createCopyButton(label, getText) {
  const button = h("button", { class: "quiet", onclick: copyText }, label);
  async function copyText() {
    try {
      // Safari allows the write only during the click, so the item gets a promise of the text.
      const blob = Promise.resolve(getText()).then((s) => new Blob([s], { type: "text/plain" }));
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    } catch {
      return showMessage("The browser didn't allow copying. Select the text and copy it yourself.");
    }
    setText(button, "Copied");
    setTimeout(() => setText(button, label), COPIED_LABEL_MILLISECONDS);
  }
  return button;
}

/**
 * Add the header, and give each `<a data-view>` its view's URL.
 * @param {string} viewName
 * @param {() => string | Promise<string>} [getUrl] what "Copy link" copies
 */
export async function renderShell(viewName, getUrl = () => location.href) {
  const navigation = h("nav", { "aria-label": "Views" });
  const src = document.querySelector("link[rel=icon]")?.getAttribute("href") ?? "";
  const brand = h(
    homeUrl ? "a" : "span",
    { class: "brand", href: homeUrl ?? false, "aria-label": !!homeUrl && "glassnet" },
    h("img", { src, alt: "", width: 24, height: 24 }),
    h("span", {}, "glassnet"),
  );
  const copyButton = createCopyButton("Copy link", getUrl);
  document.body.prepend(
    h("header", { class: "top" }, brand, navigation, copyButton, noticeElement),
  );
  for (const { name, title, href } of await getViews()) {
    // A view's link leads back to the run that this tab last had there.
    const url = href + (sessionStorage.getItem(new URL(href, location.href).pathname) ?? "");
    const attributes = name === viewName ? { href: "#", "aria-current": "page" } : { href: url };
    navigation.append(h("a", attributes, title));
    for (const link of document.querySelectorAll(`a[data-view="${name}"]`)) {
      link.setAttribute("href", url);
    }
  }
}
