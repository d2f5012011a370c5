/** Building elements. Strings always become text nodes, so a user's names are never markup. */

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes] a function is a listener: `onclick`
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return populateElement(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return populateElement(
    document.createElementNS("http://www.w3.org/2000/svg", tag),
    attributes,
    children,
  );
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...filterChildren(children));
  return element;
}

/** @param {Child[]} children */
function filterChildren(children) {
  return children.filter((child) => typeof child === "string" || child instanceof Node);
}

/**
 * Replace an element's children. Keyboard focus moves to the new child with the same `data-key`.
 * @param {Element} element
 * @param {Child[]} children
 */
export function replaceChildren(element, ...children) {
  const active = document.activeElement;
  const key = element.contains(active) && active?.getAttribute("data-key");
  element.replaceChildren(...filterChildren(children));
  const focusTarget = key && element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (focusTarget instanceof HTMLElement) focusTarget.focus({ preventScroll: true });
}

/**
 * Set text only when it differs, so that a live region doesn't repeat itself.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {string} id */
export function getById(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Append each component to the element whose id is its key. Returns a function that renders all.
 * @template State, Metadata
 * @param {Record<string, {element: HTMLElement, render: (state: State, metadata: Metadata) => void}>} components
 * @returns {(state: State, metadata: Metadata) => void}
 */
export function mountComponents(components) {
  for (const [id, component] of Object.entries(components)) getById(id).append(component.element);
  return (state, metadata) =>
    Object.values(components).forEach((component) => component.render(state, metadata));
}

/**
 * Call `callback` when an element's size or the colour scheme changes.
 * @param {Element} element
 * @param {() => void} callback
 */
export function observeRestyle(element, callback) {
  new ResizeObserver(() => requestAnimationFrame(callback)).observe(element);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", callback);
}

/**
 * Clear a canvas, size it for the screen's pixel density, and return a context in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function resetCanvas(canvas, width, height) {
  const [pixelWidth, pixelHeight] = [width, height].map((side) =>
    Math.round(side * devicePixelRatio),
  );
  if (canvas.width !== pixelWidth || canvas.height !== pixelHeight) {
    Object.assign(canvas, { width: pixelWidth, height: pixelHeight });
  }
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** @param {number} count */
export function range(count) {
  return Array.from({ length: count }, (_, index) => index);
}
