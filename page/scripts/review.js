// The inbox item under review: what there is to read, and the form to answer
// it.

import { questionOf } from "./answers.js";
import { get, getAsReviewer, post } from "./api.js";
import { actionButton, toast } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { form } from "./forms.js";
import { inbox, keyOf, titleOf } from "./inbox.js";
import { redraw } from "./live.js";
import { taskOf } from "./progress.js";
import { session } from "./session.js";
import { SEND_SHORTCUT } from "./shortcuts.js";
import { path } from "./urls.js";
import { evidence } from "./values.js";
import { backLink, button, facts, warning } from "./widgets.js";
import { counted, relativeTime, sentenceCase } from "./words.js";

/** @import { InboxItem, SocialTask, VerificationItem } from "../documents.ts" */
/** @import { LoadedItem } from "./answers.js" */
/** @import { Action } from "./dialogs.js" */

const GONE =
  "This has left your inbox: its time ran out, or it was settled without you.";

/** @param {string} id */
async function getSocialTask(id) {
  /** @type {{data: SocialTask}} */
  const reply = await get(path`social_tasks/${id}`);
  return reply.data;
}

/**
 * @param {InboxItem} item
 * @returns {Promise<LoadedItem>}
 */
export async function loadItem(item) {
  const [verification, task] = await Promise.all([
    item.verification_id ? getAsReviewer(item.verification_id) : undefined,
    item.social_task_id ? getSocialTask(item.social_task_id) : undefined,
  ]);
  return { item, verification, task };
}

/**
 * @param {VerificationItem} seat
 * @returns {Action}
 */
function declineAction(seat) {
  const target = path`verifications/${seat.verification_id}/decline`;
  return {
    label: "Decline",
    explanation: "You give up this seat, and cannot take it back.",
    send: (_, idempotencyKey) =>
      post(target, { subject_id: session.name }, idempotencyKey),
    confirmation: "You declined",
  };
}

/** @param {VerificationItem} job */
async function claim(job) {
  const target = path`verifications/${job.verification_id}/claim`;
  await post(target, { subject_id: session.name });
  toast("The seat is yours");
  await inbox.refresh();
}

/**
 * Restores the reason typed earlier for an item, and saves what is typed now.
 * @param {HTMLFormElement} answerForm
 * @param {string} key
 */
function keepDraft(answerForm, key) {
  const reason = answerForm.elements.namedItem("reason");
  if (!(reason instanceof HTMLTextAreaElement)) return;
  reason.value = inbox.drafts.get(key) ?? "";
  reason.addEventListener("input", () => inbox.drafts.set(key, reason.value));
}

/**
 * @param {LoadedItem} loaded
 * @param {string | null | undefined} deadline
 */
function itemFacts({ verification, task }, deadline) {
  const fee = verification?.credits?.fee;
  return facts([
    ["From", verification?.subject_id ?? task?.created_by_subject_id],
    ["Asked", relativeTime((verification ?? task)?.created_at)],
    ["Due", relativeTime(deadline, "due")],
    ["Policy", verification?.policy],
    ["Fee", fee ? counted(fee, "credit") : null],
    ["Count", task && sentenceCase(task.voting_type)],
  ]);
}

/**
 * @param {LoadedItem} loaded
 * @param {() => void} finish called once the item is answered or declined
 */
export function reviewView(loaded, finish) {
  const { item, verification } = loaded;
  const { context, fields, verb, send } = questionOf(loaded);
  const heading = h("header.heading");
  const notice = h("div");

  /** @param {FormData} values */
  async function submit(values) {
    toast(await send(values));
    finish();
  }

  const hint = h("kbd", { "aria-hidden": "true" }, SEND_SHORTCUT);
  const answerForm = form(
    submit,
    fields,
    h("button.button.primary", verb, hint),
  );
  keepDraft(answerForm, keyOf(item));

  /** @param {InboxItem | undefined} listed */
  function claimOrDeclineButton(listed) {
    if (listed?.kind === "seat") {
      return actionButton(declineAction(listed), finish);
    }
    if (listed?.kind === "job") {
      return button("Claim", () => answerForm.attempt(() => claim(listed)));
    }
    return null;
  }

  /**
   * @param {InboxItem | undefined} listed the item as the inbox now lists it,
   *   if it still does
   */
  function update(listed) {
    fill(notice, !listed && warning(GONE));
    const title = h("h1", verification ? taskOf(verification) : titleOf(item));
    const about = itemFacts(loaded, listed?.deadline);
    redraw(heading, [h("div", title, about), claimOrDeclineButton(listed)]);
  }

  const reading = h(
    "div.reading.stack",
    backLink("Inbox", "#/inbox"),
    heading,
    context,
    verification && evidence(verification),
  );
  return { nodes: [reading, h("div.answer", notice, answerForm)], update };
}
