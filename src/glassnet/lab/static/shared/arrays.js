/** Arrays of numbers, as responses carry them. */

/** @param {number[]} values */
export function getMaxMagnitude(values) {
  return values.reduce((maximum, value) => Math.max(maximum, Math.abs(value)), 0);
}

/** @param {string} base64 */
export function decodeBase64(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes.buffer;
}
