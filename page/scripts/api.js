// Calls to the service that served this page, which may be under a path prefix.

const ROOT = location.origin + location.pathname.replace(/\/*$/, "/");
const CALL_MILLISECONDS = 30_000;
/** A filtered page may be short or empty, so one look follows cursors, though not without end. */
const MOST_PAGES = 50;

/** Who is signed in: `name`, `role`, and `key` unless the server `isOpen`. */
const session = { name: null, role: null, key: null, isOpen: false };

class ApiError extends Error {
  /** @param {string} detail @param {number} status 0 if there was no reply */
  constructor(detail, status) {
    super(detail);
    this.status = status;
  }

  /** Whether the same call may work later. */
  get isOutage() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** A template tag for paths, which keeps each name to one segment. */
function path(literals, ...names) {
  return String.raw(literals, ...names.map(encodeURIComponent));
}

/** Empty values are left out. @param {Record<string, unknown>} fields */
function queryOf(fields) {
  const pairs = Object.entries(fields).filter(([, value]) => value);
  return pairs.length ? `?${pairs.map(([name, value]) => path`${name}=${value}`).join("&")}` : "";
}

/** @param {string} target @param {RequestInit} options */
async function call(target, { headers = {}, ...options } = {}) {
  if (session.key) headers.Authorization ??= `Bearer ${session.key}`;
  let reply, text;
  try {
    reply = await fetch(ROOT + target, {
      ...options,
      headers,
      signal: AbortSignal.timeout(CALL_MILLISECONDS),
    });
    text = await reply.text();
  } catch {
    throw new ApiError("The server does not answer. Check your connection, and that it is running.", 0);
  }
  let body;
  try {
    body = parseReply(text);
  } catch {
    // A gateway's own error page, say.
  }
  if (reply.ok && body) return body;
  if (reply.status === 401 && session.key) signOut("Your key no longer works. Ask the operator for another.");
  const detail = body?.detail ?? `The server answered ${reply.status}, and not as Countersign does.`;
  throw new ApiError(detail, reply.status);
}

/** @param {string} target @param {Record<string, unknown>} [query] */
function get(target, query = {}) {
  return call(target + queryOf(query));
}

/** @param {string} target @param {object} body @param {string} [once] makes a repeat harmless */
function post(target, body, once) {
  const headers = { "Content-Type": "application/json", ...(once && { "Idempotency-Key": once }) };
  return call(target, { method: "POST", headers, body: JSON.stringify(body) });
}

/** Up to `count` items of a list, and whether there may be `more`. @param {string} target */
async function getList(target, query = {}, count = Infinity, mostPages = MOST_PAGES) {
  const items = [];
  let cursor = null;
  for (let pages = 0; pages < mostPages && items.length < count; pages++) {
    const page = await get(target, { ...query, cursor, limit: Math.min(count - items.length, 1000) });
    items.push(...page.items);
    cursor = page.next_cursor;
    if (!cursor) break;
  }
  return { items, more: Boolean(cursor) };
}

/** With no keys everyone is the operator, so a reviewer has to ask for a verifier's view. @param {string} id */
function getAsReviewer(id) {
  return get(path`verifications/${id}`, { seen_by: session.isOpen && session.name });
}
