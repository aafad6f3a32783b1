// Disputes, rulings and audits of a verdict, and who may start which.

import { call, post } from "./api.js";
import { h, isShown } from "./dom.js";
import { answerField, chosePass, FINDINGS, reasonField } from "./forms.js";
import { OPEN_STATUSES, planOf } from "./progress.js";
import { hasInbox, session } from "./session.js";
import { path } from "./urls.js";
import { card, facts } from "./widgets.js";
import { badge, counted, relativeTime } from "./words.js";

/** @import { OperatorFinding, Resolution, Review, Verification } from "../documents.ts" */
/** @import { Action } from "./dialogs.js" */

/** @param {boolean} pass */
function qualityOf(pass) {
  return pass ? "the work is good" : "the work is bad";
}

/** @param {Resolution} resolution */
function resolutionWords(resolution) {
  switch (resolution.by) {
    case "window":
      return "Nobody disputed it";
    case "nobody":
      return "Nobody decided it";
    case "jury":
      return `The jury found that ${qualityOf(resolution.pass)}`;
    case "ruling": {
      const ruled = `The operator ruled that ${qualityOf(resolution.pass)}`;
      return resolution.reason ? `${ruled}: ${resolution.reason}` : ruled;
    }
  }
}

/**
 * One provisional verdict, and what became of it.
 * @param {Review} round
 */
function roundView(round) {
  const { outcome, disputed_by, resolution, for_worker, against_worker } =
    round;
  const isCounted = isShown(for_worker);
  const canBeDisputed = !resolution && !disputed_by;
  const jury = isCounted
    ? `${for_worker} for the work, ${against_worker} against`
    : relativeTime(round.voting_closes_at, "due");
  const about = facts([
    ["Verdict", outcome && badge(outcome)],
    [
      "Open to dispute",
      canBeDisputed && relativeTime(round.window_closes_at, "due"),
    ],
    ["Disputed by", disputed_by],
    ["Jury", jury],
  ]);
  const result = resolution
    ? resolutionWords(resolution)
    : isCounted && "Awaits the operator’s ruling";
  return h(
    "div.value",
    about,
    round.reason && h("blockquote", round.reason),
    result && h("p.prose", result),
  );
}

/**
 * @param {string} source
 * @param {OperatorFinding} finding
 */
function findingView(source, { pass, reason, at }) {
  return h(
    "div.value",
    h("p.prose", `${source} found that ${qualityOf(pass)}, `, relativeTime(at)),
    reason && h("blockquote", reason),
  );
}

/** @param {Verification} verification */
export function disputesCard({ reviews, audit, ruling }) {
  const parts = [
    ...(reviews ?? []).map(roundView),
    ruling && findingView("A ruling", ruling),
    audit && findingView("An audit", audit),
  ];
  return parts.some(Boolean) && card("Disputes and audits", parts);
}

/** Shortcuts do not work in a dialog, so these choices show none. */
function findingField() {
  return answerField(FINDINGS.map((choice) => ({ ...choice, key: undefined })));
}

/**
 * @param {Verification} verification
 * @returns {Action}
 */
function disputeAction(verification) {
  const target = path`verifications/${verification.verification_id}/dispute`;
  const bond = planOf(verification).dispute?.bond;
  const cost = bond
    ? ` It takes a bond of ${counted(bond, "credit")}, which returns if the verdict is overturned.`
    : "";
  return {
    label: "Dispute",
    explanation: `A jury of staked verifiers looks at the work again.${cost}`,
    fields: () => reasonField({ required: true }),
    send(values, idempotencyKey) {
      const body = { subject_id: session.name, reason: values.get("reason") };
      return post(target, body, idempotencyKey);
    },
    confirmation: "The verdict is in dispute",
  };
}

/**
 * @param {Verification} verification
 * @returns {Action}
 */
function rulingAction({ verification_id: id, status }) {
  return {
    label: "Give a ruling",
    explanation: OPEN_STATUSES.includes(status)
      ? "This decides the verdict now, in place of a jury."
      : "The verdict is final, so this corrects only reputations.",
    fields: () => [findingField(), reasonField({ required: false })],
    send(values, idempotencyKey) {
      const reason = values.get("reason") || null;
      const body = { pass: chosePass(values), reason };
      return post(path`verifications/${id}/ruling`, body, idempotencyKey);
    },
    confirmation: "The ruling is recorded",
  };
}

/**
 * @param {Verification} verification
 * @returns {Action}
 */
function auditAction({ verification_id: id }) {
  return {
    label: "Audit",
    explanation:
      "Record the true answer. Track records learn from it, and the verdict stays. It cannot be changed.",
    fields: findingField,
    send: (values) =>
      post(path`verifications/${id}/audit`, { pass: chosePass(values) }),
    confirmation: "The audit is recorded",
  };
}

/**
 * @param {Verification} verification
 * @returns {Action}
 */
function cancelAction({ verification_id: id }) {
  return {
    label: "Cancel verification",
    explanation: "It ends as cancelled, and cannot be opened again.",
    send: () => call(path`verifications/${id}/cancel`, { method: "POST" }),
    confirmation: "It is cancelled",
  };
}

/**
 * What the reader may do about a verification now.
 * @param {Verification} verification
 */
export function actionsOn(verification) {
  const { status, ruling, audit } = verification;
  const isOperator = session.role === "operator";
  const isAuthor = verification.subject_id === session.name;
  const hasVerdict = status !== "pending" && status !== "cancelled";
  const actions = [];
  if (status === "provisional" && hasInbox()) {
    actions.push(disputeAction(verification));
  }
  if (isOperator && hasVerdict) {
    if (!ruling) actions.push(rulingAction(verification));
    if (!audit) actions.push(auditAction(verification));
  }
  if (OPEN_STATUSES.includes(status) && (isOperator || isAuthor)) {
    actions.push(cancelAction(verification));
  }
  return actions;
}
