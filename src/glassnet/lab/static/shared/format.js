/** Formatting numbers and text. */

/**
 * Format to fixed decimals, never as a negative zero. JSON has null for a value that isn't finite.
 * @param {number | null} value
 */
export function formatFixed(value, decimals = 6) {
  if (value === null) return "overflow";
  if (Math.abs(value) >= 1e5) return value.toExponential(Math.max(decimals - 3, 1));
  return value.toFixed(decimals).replace(/^-(?=[0.]+$)/, "");
}

/**
 * Like `formatFixed`, but a value that would show fewer than two digits gets an exponent.
 * @param {number | null} value
 */
export function formatSignificant(value, decimals = 6) {
  if (!value || Math.abs(value) >= 10 ** (1 - decimals)) return formatFixed(value, decimals);
  return value.toExponential(decimals > 3 ? 2 : 0);
}

/**
 * Format a number inside a product or a sum: in parentheses if it is negative.
 * @param {number} value
 * @param {(value: number) => string} format
 */
export function formatFactor(value, format = formatFixed) {
  const text = format(value);
  return text.startsWith("-") ? `(${text})` : text;
}

/**
 * @param {number} count
 * @param {string} noun in the singular
 */
export function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Capitalize a message and end it with a period. A file name at its start keeps its case.
 * @param {string} message
 */
export function formatSentence(message) {
  const text = message.replace(/^[a-z](?![^\s]*\.\w)/, (letter) => letter.toUpperCase());
  return text.endsWith(".") ? text : `${text}.`;
}

/**
 * Shorten names to `maxLength` characters, so that different names stay different.
 *
 * Names that begin alike keep the characters at which they differ. If some are still equal, each
 * of those ends with its position in the list.
 * @param {string[]} names
 * @param {number} maxLength
 */
export function shortenNames(names, maxLength) {
  const length = Math.max(Math.floor(maxLength), 4);
  const characters = names.map((name) => [...name]);
  const shortened = characters.map((name) => {
    if (name.length <= length) return name.join("");
    const prefixLengths = characters.map((other) => name.findIndex((c, i) => c !== other[i]));
    const difference = Math.max(...prefixLengths);
    if (difference < length - 2) return `${name.slice(0, length - 1).join("")}…`;
    const headLength = Math.floor((length - 1) / 3);
    const tailLength = length - 1 - headLength;
    const start = Math.min(difference - Math.floor(tailLength / 3), name.length - tailLength);
    const tail = name.slice(start, start + tailLength);
    if (start + tailLength < name.length) tail[tailLength - 1] = "…";
    return [...name.slice(0, headLength), "…", ...tail].join("");
  });
  return shortened.map((text, index) => {
    if (!shortened.some((other, i) => other === text && names[i] !== names[index])) return text;
    const suffix = `#${index + 1}`;
    return [...text].slice(0, length - suffix.length).join("") + suffix;
  });
}
