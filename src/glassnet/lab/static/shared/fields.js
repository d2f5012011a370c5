/** Form controls that show a value and report an edit. */

import { h, replaceChildren } from "./dom.js";
import { clearMessage, showMessage } from "./notice.js";

/** @typedef {[value: string, text: string][]} Options */

let radioGroupCount = 0;

/**
 * @param {string} label
 * @param {Options} options
 * @param {(value: string) => unknown} onChange
 */
export function createRadioGroup(label, options, onChange) {
  const name = `group-${++radioGroupCount}`;
  const element = h("div", { class: "segments", role: "radiogroup", "aria-label": label });
  let optionsKey = "";

  /** @param {Options} options */
  function setOptions(options) {
    if (optionsKey === (optionsKey = JSON.stringify(options))) return;
    const radios = options.map(([value, text]) => {
      const radio = h("input", { type: "radio", name, value, onchange: () => onChange(value) });
      return h("label", {}, radio, h("span", {}, text));
    });
    replaceChildren(element, ...radios);
  }

  setOptions(options);
  return {
    element,
    setOptions,
    /** @param {string} value */
    setValue(value) {
      for (const radio of element.querySelectorAll("input")) radio.checked = radio.value === value;
    },
  };
}

/**
 * Return the nearest multiple of `step` above `value`, or below it if `direction` is -1.
 * @param {number} value
 * @param {number} step
 * @param {number} direction
 */
export function getNextMultiple(value, step, direction) {
  const count = Math.floor((direction * value) / step + 1e-9) + 1;
  return Number((direction * count * step).toPrecision(12)) || 0;
}

/**
 * Parse a number with a decimal point or a decimal comma. Returns NaN for anything else, and for
 * a text like 1,000, whose comma could also separate thousands.
 * @param {string} text
 */
function parseNumber(text) {
  const normalized = text.trim().replace("−", "-");
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(normalized)) return NaN;
  if (!/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(normalized)) return NaN;
  return Number(normalized.replace(",", "."));
}

/**
 * A number that applies on Enter or on leaving the field. A blank or invalid entry reverts.
 * @param {string} label
 * @param {{min: number, max: number, step: number}} limits `step` is for the arrow keys; with a
 *   step of 1, only integers are valid
 * @param {(value: number) => unknown} onChange
 */
export function createNumberField(label, { min, max, step }, onChange) {
  const isInteger = step === 1;
  let committedValue = 0;
  let isEditing = false;
  // In a native number field, Chromium drops a typed comma, and so reads 0,1 as 1.
  const attributes = isInteger
    ? { type: "number", min, max }
    : { type: "text", role: "spinbutton", "aria-valuemin": min, "aria-valuemax": max };
  const element = h("input", {
    ...attributes,
    inputmode: min >= 0 && (isInteger ? "numeric" : "decimal"),
    autocomplete: "off",
    "aria-label": label,
    oninput: () => (isEditing = true),
    onblur: commitText,
    onchange: commitText,
    onkeydown: handleKey,
  });

  /** @param {KeyboardEvent} event */
  function handleKey(event) {
    if (event.key === "Enter") return commitText();
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!direction || isInteger) return;
    event.preventDefault();
    const typedValue = parseNumber(element.value);
    const next = getNextMultiple(isNaN(typedValue) ? committedValue : typedValue, step, direction);
    element.value = String(Math.min(Math.max(next, min), max));
    commitText();
  }

  function commitText() {
    const [text, value] = [element.value.trim(), parseNumber(element.value)];
    isEditing = false;
    const isUnset = Number.isNaN(committedValue);
    if (isUnset && !text) return;
    if (!(value >= min && value <= max && (!isInteger || Number.isInteger(value)))) {
      const range = `from ${min.toLocaleString("en")} to ${max.toLocaleString("en")}`;
      const received = text && `, not “${text.slice(0, 40)}”`;
      const expected = `${isInteger ? "an integer" : "a number"} ${range}`;
      const outcome = isUnset ? "" : `. It stays ${committedValue}`;
      showMessage(`“${label}” must be ${expected}${received}${outcome}`, element);
    } else if (value !== committedValue) {
      clearMessage(element);
      onChange((committedValue = value));
    }
    setValue(committedValue);
  }

  /** @param {number} value NaN leaves the field blank */
  function setValue(value) {
    committedValue = value;
    if (!isInteger) element.ariaValueNow = String(value);
    if (!isEditing) element.value = Number.isNaN(value) ? "" : String(value);
  }

  return { element, setValue };
}

/**
 * A labeled drop-down list.
 * @param {string} label
 * @param {Options} options
 * @param {(value: string) => unknown} onChange
 */
export function createSelect(label, options, onChange) {
  /** @type {HTMLSelectElement} */
  const select = h("select", { "aria-label": label, onchange: () => onChange(select.value) });
  let optionsKey = "";

  /** @param {Options} options */
  function setOptions(options) {
    if (optionsKey === (optionsKey = JSON.stringify(options))) return;
    replaceChildren(select, ...options.map(([value, text]) => h("option", { value }, text)));
  }

  setOptions(options);
  return {
    element: h("label", { class: "field" }, h("span", {}, label), select),
    setOptions,
    /** @param {string} value if it isn't an option, as from a link, it becomes one */
    setValue(value) {
      if (select.value === value) return;
      if (![...select.options].some((option) => option.value === value)) {
        select.append(h("option", { value }, value));
      }
      select.value = value;
    },
  };
}
