// Who is signed in. A session lasts as long as the tab.

import { ROOT } from "./urls.js";

/**
 * What the reader typed to sign in: a key, or a name if the server has no keys.
 * @typedef {{name?: string, key?: string}} Credential
 */

/**
 * @typedef {object} Session
 * @property {string} name empty while nobody is signed in
 * @property {string} role
 * @property {string | undefined} key
 * @property {boolean} isKeyless whether the server runs with no keys
 */

const STORAGE_KEY = `countersign ${ROOT}`;

/** @type {Session} */
const current = { name: "", role: "", key: undefined, isKeyless: false };

/** @type {((why?: string) => void) | undefined} */
let signOutListener;

/**
 * Only `beginSession` and `signOut` change it.
 * @type {Readonly<Session>}
 */
export const session = current;

export function isSignedIn() {
  return session.name !== "";
}

/**
 * Whether the reader can be asked to verify. The operator and observers only
 * oversee.
 */
export function hasInbox() {
  return session.isKeyless || !["operator", "observer"].includes(session.role);
}

/**
 * @param {Session} accepted
 * @param {Credential} credential kept, so that a reload signs in again
 */
export function beginSession(accepted, credential) {
  Object.assign(current, accepted);
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(credential));
}

/** @returns {Credential | null} */
export function storedCredential() {
  return JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null");
}

/** @param {string} [why] shown to a reader who did not ask to sign out */
export function signOut(why) {
  sessionStorage.removeItem(STORAGE_KEY);
  Object.assign(current, { name: "", role: "", key: undefined });
  signOutListener?.(why);
}

/**
 * Sets the one function that `signOut` calls.
 * @param {(why?: string) => void} listener
 */
export function onSignOut(listener) {
  signOutListener = listener;
}
