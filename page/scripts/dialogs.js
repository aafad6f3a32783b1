// Dialogs and brief messages.

import { fill, h, mustFind } from "./dom.js";
import { form } from "./forms.js";
import { button, icon } from "./widgets.js";

/** @import { Content } from "./dom.js" */

/**
 * Something that the reader confirms in a dialog.
 * @typedef {object} Action
 * @property {string} label
 * @property {string} explanation
 * @property {() => Content} [fields]
 * @property {(values: FormData, idempotencyKey: string) => Promise<unknown>} send
 * @property {string} confirmation shown once it has worked
 */

const TOAST_MILLISECONDS = 4000;

/** @param {string} words */
export function toast(words) {
  const node = h("p", icon("pass"), words);
  fill(mustFind("#toasts"), node);
  setTimeout(() => node.remove(), TOAST_MILLISECONDS);
}

/**
 * @param {string} title
 * @param {Content[]} content
 */
export function showDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", title), content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A button that opens an action's dialog.
 * @param {Action} action
 * @param {() => void} onDone
 */
export function actionButton(action, onDone) {
  return button(action.label, () => showAction(action, onDone));
}

/**
 * @param {Action} action
 * @param {() => void} onDone
 */
function showAction(
  { label, explanation, fields, send, confirmation },
  onDone,
) {
  // Every try from this dialog has the same key, so none moves credits twice.
  const idempotencyKey = crypto.getRandomValues(new Uint32Array(4)).join("-");

  /** @param {FormData} values */
  async function submit(values) {
    await send(values, idempotencyKey);
    dialog.close();
    toast(confirmation);
    onDone();
  }

  const back = button("Back", () => dialog.close());
  const footer = h("footer", back, h("button.button.primary", label));
  const content = [h("p.muted", explanation), fields?.(), footer];
  const dialog = showDialog(label, form(submit, content));
}
