// Decides what a key press does.

import { SECTIONS, screenShortcut } from "./router.js";
import { isSignedIn } from "./session.js";
import { showShortcuts } from "./shortcuts.js";

const TEXT_CONTROLS =
  "textarea, select, input:not([type=radio], [type=checkbox])";

/**
 * The digits lead to the sections, counted from 1.
 * @param {string} key
 */
function sectionShortcut(key) {
  const section = SECTIONS[Number(key) - 1];
  if (!section) return undefined;
  return () => {
    location.hash = `#/${section.id}`;
  };
}

/** @param {string} key */
function shortcutFor(key) {
  if (key === "?") return showShortcuts;
  return screenShortcut(key) ?? sectionShortcut(key);
}

/**
 * @param {KeyboardEvent} event
 * @param {ParentNode} scope
 */
function submitForm(event, scope) {
  const form = scope.querySelector("form");
  if (!form) return;
  event.preventDefault();
  form.requestSubmit();
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  if (!isSignedIn() || event.isComposing || event.altKey) return;
  const { key, target } = event;
  const dialog = document.querySelector("dialog");
  if (event.ctrlKey || event.metaKey) {
    if (key === "Enter" && !event.repeat) submitForm(event, dialog ?? document);
    return;
  }
  if (dialog) return;
  if (target instanceof HTMLElement && target.matches(TEXT_CONTROLS)) {
    if (key === "Escape") target.blur();
    return;
  }
  const shortcut = shortcutFor(key);
  if (!shortcut) return;
  event.preventDefault();
  shortcut();
}
