/** Typed requests to `Lab.dispatch`. */

import { send } from "./transport.js";

/** @import {ErrorResponse, Exchanges} from "./messages" */

/** A failed request. Its message is worded for the user. */
export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {ErrorResponse["code"] | "unreachable" | undefined} code
   */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/**
 * @template {keyof Exchanges} Type
 * @param {{type: Type} & Exchanges[Type][0]} request
 * @returns {Promise<Exchanges[Type][1]>}
 * @throws {ApiError}
 */
export async function sendRequest(request) {
  const response = await send(request);
  if (typeof response.error === "string") throw new ApiError(response.error, response.code);
  return response;
}
