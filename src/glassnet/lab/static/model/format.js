/** Formatting for values of any magnitude, probabilities and cells. */

import { formatFixed } from "../shared/format.js";

/** @import {ColumnSummary} from "./messages" */

const MILLISECONDS_PER_DAY = 86_400_000;
const DAYS_PER_YEAR = 365.2425;
export const MISSING_LABEL = "(blank)";

/**
 * Format to significant digits, but keep all digits before the decimal point.
 * @param {number | null} value
 */
export function formatNumber(value, digits = 4) {
  if (value === null) return "–";
  const magnitude = Math.abs(value);
  if (magnitude >= 1e12 || (magnitude > 0 && magnitude < 1e-5)) {
    return value.toExponential(digits - 1);
  }
  const maximumSignificantDigits = Math.max(digits, String(Math.round(magnitude)).length);
  return (value || 0).toLocaleString("en", { maximumSignificantDigits }).replace("-", "−");
}

/**
 * Return a function that formats with the decimals that give `maxMagnitude` `digits` digits.
 * @param {number} maxMagnitude
 * @returns {(value: number) => string}
 */
export function createFormatter(maxMagnitude, digits = 3) {
  if (maxMagnitude >= 1e12 || (maxMagnitude > 0 && maxMagnitude < 1e-5)) {
    return (value) => formatNumber(value, digits);
  }
  const decimals = Math.max(0, digits - 1 - Math.floor(Math.log10(maxMagnitude || 1)));
  const { format } = new Intl.NumberFormat("en", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
    signDisplay: "negative",
  });
  return (value) => format(value).replace("-", "−");
}

/**
 * A fraction that is near 0 or 1, but not equal to it, never reads as 0% or 100%.
 * @param {number | null} fraction
 */
export function formatPercent(fraction) {
  if (fraction === null) return "–";
  if (fraction > 0 && fraction < 0.0005) return "<0.1%";
  return fraction < 1 && fraction >= 0.9995 ? ">99.9%" : `${formatFixed(100 * fraction, 1)}%`;
}

/**
 * Format a predicted probability, which is 0 or 1 only by rounding.
 * @param {number} probability
 */
export function formatProbability(probability) {
  return formatPercent(Math.min(Math.max(probability, 1e-9), 1 - 1e-9));
}

/** @param {number} fraction */
export function formatPercentTick(fraction) {
  return `${formatNumber(100 * fraction)}%`;
}

/**
 * @param {number} value
 * @param {(magnitude: number) => string} format
 */
export function formatSigned(value, format = formatNumber) {
  const text = format(Math.abs(value));
  return /[1-9]/.test(text) ? `${value > 0 ? "+" : "−"}${text}` : text;
}

/** @param {string | number} target a class name, or a regression's value */
export function formatTarget(target) {
  return typeof target === "string" ? target : formatNumber(target, 5);
}

/**
 * @param {ColumnSummary} column
 * @param {number} value a number, or days since 1970
 */
export function formatColumnValue({ kind }, value) {
  // Without a separator below 10,000, a year reads as a year.
  if (kind !== "date") return formatNumber(value, 6).replace(/^(−?\d),(\d{3})(?!,)/, "$1$2");
  return new Date(value * MILLISECONDS_PER_DAY).toISOString().split("T")[0];
}

/**
 * Return x coordinates and a tick format for dates: years for a long span, else months or days.
 * @param {number[]} days since 1970, in ascending order
 */
export function createDateAxis(days) {
  const span = days[days.length - 1] - days[0];
  if (span > 3 * DAYS_PER_YEAR) {
    const format = (/** @type {number} */ year) => (Number.isInteger(year) ? String(year) : "");
    return { x: days.map((day) => 1970 + day / DAYS_PER_YEAR), format };
  }
  const { format } = new Intl.DateTimeFormat("en-GB", {
    timeZone: "UTC",
    month: "short",
    ...(span > 180 ? { year: "numeric" } : { day: "numeric" }),
  });
  return { x: days, format: (/** @type {number} */ day) => format(day * MILLISECONDS_PER_DAY) };
}

/** @param {number[]} members indices from 0 */
export function formatMembers(members) {
  const list = new Intl.ListFormat("en-GB").format(members.map((member) => String(member + 1)));
  return `member${members.length > 1 ? "s" : ""} ${list}`;
}
