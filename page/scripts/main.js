// The page's entry, and the only module that does anything when it is loaded.

import { isOutage } from "./api.js";
import { fill, h, mustFind } from "./dom.js";
import { onKey } from "./keyboard.js";
import { failure, loading } from "./live.js";
import { showRoute } from "./router.js";
import { isSignedIn, onSignOut, storedCredential } from "./session.js";
import { leaveShell, showShell } from "./shell.js";
import { serverIsKeyless, signIn, signInScreen } from "./sign-in.js";
import { updateTimes } from "./words.js";

/** @import { Credential } from "./session.js" */

/** @param {Credential} credential */
async function enter(credential) {
  await signIn(credential);
  showShell();
}

async function resumeSession() {
  const credential = storedCredential();
  if (!credential) return;
  try {
    await enter(credential);
  } catch (error) {
    // A credential that is refused leads to the sign-in screen.
    if (isOutage(error)) throw error;
  }
}

/**
 * Resumes this tab's session, or else asks the reader to sign in.
 * @param {string} [why] the reason that the last session ended
 */
async function start(why) {
  leaveShell();
  const app = mustFind("#app");
  fill(app, h("main.page", loading()));
  try {
    await resumeSession();
    if (isSignedIn()) return;
    fill(app, signInScreen(await serverIsKeyless(), enter, why));
  } catch (error) {
    const retry = () => start(why);
    fill(app, h("main.page", failure(error, retry)));
  }
}

onSignOut(start);
addEventListener("hashchange", showRoute);
addEventListener("keydown", onKey);
setInterval(updateTimes, 1000);
start();
