// Signing in: with a key, or with a name where the server has no keys.

import { ApiError, call, get } from "./api.js";
import { h } from "./dom.js";
import { field, form } from "./forms.js";
import { beginSession } from "./session.js";
import { path } from "./urls.js";
import { brand } from "./widgets.js";

/** @import { Info } from "../documents.ts" */
/** @import { Credential } from "./session.js" */

const PRINTABLE_ASCII = /^[ -~]+$/;

/** Names that cannot be one segment of a path. */
const UNUSABLE_NAME = /^\.\.?$|[/?#]/;

const NAME_PROMPT = {
  name: "name",
  type: "text",
  label: "Your name",
  hint: "This server has no keys, so anyone on this machine can review under any name.",
};

const KEY_PROMPT = {
  name: "key",
  type: "password",
  label: "Your key",
  hint: "The operator issues keys. Yours stays in this tab until you close it.",
};

export async function serverIsKeyless() {
  try {
    await call("info");
    return true;
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return false;
    throw error;
  }
}

/**
 * Gives the name back if the server takes it as an agent's, and throws if not.
 * @param {string | undefined} name
 */
async function checkedName(name) {
  if (!name || UNUSABLE_NAME.test(name)) {
    throw new ApiError("Give a name with no /, ? or # in it.", 400);
  }
  await get(path`agents/${name}/inbox`, { limit: 1 });
  return name;
}

/**
 * Begins a session, or throws if the server refuses the credential.
 * @param {Credential} credential
 */
export async function signIn(credential) {
  const { key } = credential;
  if (key && !PRINTABLE_ASCII.test(key)) {
    throw new ApiError(
      "That is not a key. Copy it again, and nothing else.",
      401,
    );
  }
  /** @type {Info} */
  const { caller } = await call("info", {
    headers: key ? { Authorization: `Bearer ${key}` } : {},
  });
  const isKeyless = !caller.authenticated;
  const name = isKeyless
    ? await checkedName(credential.name)
    : caller.subject_id;
  beginSession({ name, role: caller.role, key, isKeyless }, credential);
}

/**
 * @param {boolean} isKeyless
 * @param {(credential: Credential) => Promise<void>} submit
 * @param {string} [why] the reason that the last session ended
 */
export function signInScreen(isKeyless, submit, why) {
  const { name, type, label, hint } = isKeyless ? NAME_PROMPT : KEY_PROMPT;
  const input = h("input", { name, type, required: true, spellcheck: "false" });
  const send = () => submit({ [name]: input.value.trim() });
  // The input can take the focus only once the caller has shown it.
  queueMicrotask(() => input.focus());
  const panel = h(
    "div.card",
    h("h1", "Sign in to review"),
    why && h("p.notice.warn", { role: "alert" }, why),
    form(send, field(label, input), h("button.button.primary", "Sign in")),
    h("p.muted", hint),
  );
  return h("main.sign-in", brand(), panel);
}
