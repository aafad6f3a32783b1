// How each kind of inbox item is answered: what it asks, its fields, and what
// is sent.

import { post } from "./api.js";
import { ballotOf, singleChoiceBallot } from "./ballots.js";
import { h, isShown } from "./dom.js";
import {
  amountField,
  answerField,
  chosePass,
  FAIL,
  FINDINGS,
  PASS,
  textOf,
  UNSURE,
} from "./forms.js";
import { planOf, stagePlanAt } from "./progress.js";
import { session } from "./session.js";
import { path } from "./urls.js";
import { valueCard } from "./values.js";
import { card } from "./widgets.js";
import { counted } from "./words.js";

/** @import { InboxItem, SocialTask, Verification, VerificationItem } from "../documents.ts" */
/** @import { Content } from "./dom.js" */

/**
 * An inbox item, with the documents that it names.
 * @typedef {{item: InboxItem, verification?: Verification, task?: SocialTask}} LoadedItem
 */

/**
 * @typedef {object} Question
 * @property {Content} [context] what to read first
 * @property {Content} fields
 * @property {string} verb the label of the button that sends
 * @property {(values: FormData) => Promise<string>} send gives the words that
 *   confirm the answer
 */

/**
 * @param {LoadedItem} loaded
 * @returns {Question}
 */
export function questionOf({ item, verification, task }) {
  switch (item.kind) {
    case "seat":
    case "job":
      return resultQuestion(item);
    case "auction":
      return bidQuestion(item, verification);
    case "dispute":
      return juryQuestion(item, verification);
    case "vote":
      // An invitation to vote always names its task.
      return voteQuestion(/** @type {SocialTask} */ (task), verification);
  }
}

/**
 * @param {VerificationItem} item
 * @returns {Question}
 */
function resultQuestion(item) {
  const choices = [PASS, FAIL, UNSURE];

  /** @param {FormData} values */
  async function send(values) {
    const answer = choices.find(({ value }) => value === values.get("answer"));
    const reason = textOf(values, "reason").trim() || undefined;
    if (!reason && answer !== PASS) {
      throw new Error(
        "Give a reason, so that the author knows what to change.",
      );
    }
    const pass = answer === UNSURE ? undefined : answer === PASS;
    await post(path`verifications/${item.verification_id}/submit-result`, {
      target_subject_id: session.name,
      stage: item.stage,
      fallback: item.fallback,
      status: answer === UNSURE ? "failed" : "completed",
      result_data: { verification_result: { pass, reason } },
    });
    return `You answered “${answer?.label}”`;
  }

  const reasonBox = h("textarea", {
    name: "reason",
    rows: 2,
    "aria-label": "Reason",
    placeholder: "Your reason, which the author reads",
  });
  return { fields: [reasonBox, answerField(choices)], verb: "Send", send };
}

/**
 * @param {VerificationItem} item
 * @param {Verification | undefined} verification
 * @returns {Question}
 */
function bidQuestion(item, verification) {
  /** @param {FormData} values */
  async function send(values) {
    const price = Number(values.get("amount"));
    const bid = { subject_id: session.name, price };
    await post(path`verifications/${item.verification_id}/bids`, bid);
    return `You bid ${counted(price, "credit")}`;
  }

  const maxPrice = stagePlanAt(planOf(verification), item)?.max_price;
  const limit = isShown(maxPrice) ? `, up to ${maxPrice}` : "";
  const fields = amountField(`Your price in credits${limit}`, { min: 0 });
  const words =
    "Bids are sealed, and the lowest wins. If yours does, the work comes back to your inbox.";
  return { context: h("p.notice.wait", words), fields, verb: "Bid", send };
}

/**
 * @param {VerificationItem} item
 * @param {Verification | undefined} verification
 * @returns {Question}
 */
function juryQuestion(item, verification) {
  /** @param {FormData} values */
  async function send(values) {
    const vote = {
      subject_id: session.name,
      supports_worker: chosePass(values),
    };
    await post(path`verifications/${item.verification_id}/dispute/votes`, vote);
    return "Your vote is in";
  }

  const round = verification?.reviews?.at(-1);
  const dispute = h(
    "div.value",
    h("strong", round?.disputed_by),
    h("blockquote", round?.reason),
    h(
      "p.muted",
      "Judge the work itself. The verdict and the other votes are hidden from you.",
    ),
  );
  const context = card("Dispute", dispute);
  return { context, fields: answerField(FINDINGS), verb: "Vote", send };
}

/**
 * @param {SocialTask} task
 * @param {Verification | undefined} verification
 * @returns {Question}
 */
function voteQuestion(task, verification) {
  const isOnVerdict =
    verification && JSON.parse(task.goal_data).decision === "verify";
  const { fields, read } = isOnVerdict
    ? singleChoiceBallot([PASS, FAIL])
    : ballotOf(task);

  /** @param {FormData} values */
  async function send(values) {
    await post("votes", {
      social_task_id: task.social_task_id,
      submitter_subject_id: session.name,
      vote_data: read(values),
    });
    return "Your vote is in";
  }

  const asked = isOnVerdict
    ? "Does this work pass?"
    : "Who should verify this work?";
  const context = verification
    ? h("p.notice.wait", `${asked} Ballots are secret until the vote closes.`)
    : taskCards(task);
  return { context, fields, verb: "Vote", send };
}

/** @param {SocialTask} task */
function taskCards({ goal_data, report }) {
  const hasReport = report !== "{}" && report !== "null";
  return [
    valueCard("Question", goal_data),
    hasReport && valueCard("Report", report),
  ];
}
