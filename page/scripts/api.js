// Calls to the service that served this page.

import { parseReply } from "./json.js";
import { session, signOut } from "./session.js";
import { path, queryOf, ROOT } from "./urls.js";

/** @import { Verification } from "../documents.ts" */
/** @import { Query } from "./urls.js" */

/**
 * @template T
 * @typedef {{items: T[], more: boolean}} List
 */

const TIMEOUT_MILLISECONDS = 30_000;
const MAX_PAGE_SIZE = 1000;

/**
 * A filtered page may be short or empty, so `getList` follows cursors, up to
 * this many pages.
 */
const MAX_PAGES = 50;

export class ApiError extends Error {
  /**
   * @param {string} detail
   * @param {number} status 0 if there was no reply
   */
  constructor(detail, status) {
    super(detail);
    this.status = status;
  }
}

/**
 * Whether the call that failed may work later.
 * @param {unknown} error
 */
export function isOutage(error) {
  if (!(error instanceof ApiError)) return false;
  return error.status === 0 || error.status === 429 || error.status >= 500;
}

/**
 * @param {string} target
 * @param {RequestInit} options
 */
async function fetchText(target, options) {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
    const reply = await fetch(ROOT + target, { ...options, signal });
    return { reply, text: await reply.text() };
  } catch {
    throw new ApiError(
      "The server does not answer. Check your connection, and that it is running.",
      0,
    );
  }
}

/** @param {string} text */
function parseIfJson(text) {
  try {
    return parseReply(text);
  } catch {
    // A gateway's own error page, for example.
    return undefined;
  }
}

/**
 * Signs the reader out if the server refuses the session's key.
 * @template T the reply's type, which the caller declares and nothing checks
 * @param {string} target
 * @param {{method?: string, headers?: Record<string, string>, body?: string}} [options]
 * @returns {Promise<T>}
 */
export async function call(target, options = {}) {
  const headers = { ...options.headers };
  if (session.key) headers.Authorization ??= `Bearer ${session.key}`;
  const { reply, text } = await fetchText(target, { ...options, headers });
  const body = parseIfJson(text);
  if (reply.ok && body) return /** @type {T} */ (body);
  if (reply.status === 401 && session.key) {
    signOut("Your key no longer works. Ask the operator for another.");
  }
  const problem = /** @type {{detail?: string} | undefined} */ (body);
  const detail =
    problem?.detail ??
    `The server answered ${reply.status}, and not as Countersign does.`;
  throw new ApiError(detail, reply.status);
}

/**
 * @template T
 * @param {string} target
 * @param {Query} [query]
 * @returns {Promise<T>}
 */
export function get(target, query = {}) {
  return call(target + queryOf(query));
}

/**
 * @param {string} target
 * @param {object} body
 * @param {string} [idempotencyKey] makes a repeat harmless
 * @returns {Promise<unknown>}
 */
export function post(target, body, idempotencyKey) {
  /** @type {Record<string, string>} */
  const headers = { "Content-Type": "application/json" };
  if (idempotencyKey) headers["Idempotency-Key"] = idempotencyKey;
  return call(target, { method: "POST", headers, body: JSON.stringify(body) });
}

/**
 * Up to `count` items of a list, and whether there may be more.
 * @template T
 * @param {string} target
 * @param {Query} [query]
 * @returns {Promise<List<T>>}
 */
export async function getList(
  target,
  query = {},
  count = Infinity,
  maxPages = MAX_PAGES,
) {
  const items = [];
  let cursor = null;
  for (let pages = 0; pages < maxPages && items.length < count; pages++) {
    const limit = Math.min(count - items.length, MAX_PAGE_SIZE);
    /** @type {{items: T[], next_cursor?: string | null}} */
    const page = await get(target, { ...query, cursor, limit });
    items.push(...page.items);
    cursor = page.next_cursor;
    if (!cursor) break;
  }
  return { items, more: Boolean(cursor) };
}

/**
 * With no keys everyone is the operator, so a reviewer has to ask for a
 * verifier's view.
 * @param {string} id
 * @returns {Promise<Verification>}
 */
export function getAsReviewer(id) {
  const query = { seen_by: session.isKeyless && session.name };
  return get(path`verifications/${id}`, query);
}
