// One verification: its verdict, what was checked, and how it went.

import { get, getAsReviewer, getList } from "./api.js";
import { actionButton } from "./dialogs.js";
import { actionsOn, disputesCard } from "./disputes.js";
import { h, isShown } from "./dom.js";
import { addressOf, inbox } from "./inbox.js";
import { live } from "./live.js";
import { OPEN_STATUSES, taskOf, timeToVerdict } from "./progress.js";
import { hasInbox, session } from "./session.js";
import { historyView, stagesView } from "./timeline.js";
import { path } from "./urls.js";
import { disclosure, evidence, jsonView } from "./values.js";
import { backLink, card, facts, icon } from "./widgets.js";
import {
  appearanceOf,
  badge,
  counted,
  duration,
  percent,
  relativeTime,
} from "./words.js";

/** @import { HistoryEvent, Verification } from "../documents.ts" */
/** @import { Route, Screen } from "../screens.ts" */
/** @import { List } from "./api.js" */

/**
 * @typedef {object} Loaded
 * @property {Verification} verification
 * @property {HistoryEvent[]} [events]
 * @property {string} [reviewAddress] where to answer, if the reader has yet to
 */

/** @param {string} id */
async function findInboxItem(id) {
  if (!hasInbox()) return undefined;
  if (!inbox.items) await inbox.refresh();
  return inbox.items?.find((item) => item.verification_id === id);
}

/**
 * @param {string} id
 * @returns {Promise<Loaded>}
 */
async function loadVerification(id) {
  const item = await findInboxItem(id);
  const reviewAddress = item && addressOf(item);
  if (item && session.isKeyless) {
    // With no keys the history has no verifier's view, and would give the
    // others' answers away.
    return { verification: await getAsReviewer(id), reviewAddress };
  }
  /** @type {[Verification, List<HistoryEvent>]} */
  const [verification, events] = await Promise.all([
    get(path`verifications/${id}`),
    getList(path`verifications/${id}/history`),
  ]);
  return { verification, events: events.items, reviewAddress };
}

/** @param {Verification} verification */
function verdictCard({ verdict, status }) {
  if (!verdict) return null;
  const { outcome, confidence } = verdict;
  const { label, tone, picture } = appearanceOf(outcome);
  const isOpen = OPEN_STATUSES.includes(status);
  const title = h(
    "h2",
    icon(picture),
    label,
    isOpen && ", but not yet final",
    isShown(confidence) && `, with ${percent(confidence)} confidence`,
  );
  const reasons = verdict.reasons.map(({ subject_id, rule, reason }) =>
    h("li", h("strong", rule ?? subject_id), h("p.prose", reason)),
  );
  return h(
    `section.verdict.${isOpen ? "wait" : tone}`,
    { "aria-label": "Verdict" },
    title,
    h("ul", reasons),
  );
}

/**
 * @param {string} title
 * @param {string | undefined} json
 */
function foldedJson(title, json) {
  if (!json || json === "{}") return null;
  return disclosure(title, title, () => jsonView(json));
}

/** @param {Verification} verification */
function detailsCard(verification) {
  const { credits, metadata, plan, work_digest } = verification;
  const fee = credits?.fee;
  const minStake = credits?.min_stake;
  const rows = facts([
    ["Id", h("code", verification.verification_id)],
    ["Digest", work_digest && h("code", work_digest)],
    ["Held at the start", credits && counted(credits.hold, "credit")],
    ["Fee a seat", isShown(fee) && counted(fee, "credit")],
    ["Least stake", minStake ? counted(minStake, "credit") : null],
    ["Keys", !verification.authenticated && "off, so no name here is proven"],
  ]);
  const folded = [foldedJson("Plan", plan), foldedJson("Metadata", metadata)];
  return card("Details", h("div.value.rows", rows, folded));
}

/** @param {Verification} verification */
function verificationFacts(verification) {
  const { status, deadline, policy, policy_version } = verification;
  const took = timeToVerdict(verification);
  return facts([
    ["From", verification.subject_id],
    ["Asked", relativeTime(verification.created_at)],
    ["Due", status === "pending" && relativeTime(deadline, "due")],
    ["Took", isShown(took) && duration(took)],
    ["Type", verification.task_type],
    ["Policy", policy && `${policy}, version ${policy_version}`],
  ]);
}

/**
 * @param {Loaded} loaded
 * @param {() => void} refresh
 */
function drawVerification({ verification, events, reviewAddress }, refresh) {
  const title = h(
    "div.title",
    h("h1", taskOf(verification)),
    badge(verification.status),
  );
  const buttons = actionsOn(verification).map((action) =>
    actionButton(action, refresh),
  );
  const reviewLink =
    reviewAddress &&
    h("a.button.primary", { href: reviewAddress }, "Review it");
  const historyCard = events && card("History", historyView(events));
  return [
    h(
      "header.heading",
      h("div", title, verificationFacts(verification)),
      h("div.actions", buttons, reviewLink),
    ),
    verdictCard(verification),
    disputesCard(verification),
    evidence(verification),
    h(
      "div.pair.ragged",
      card("Stages", stagesView(verification)),
      h("div.stack", historyCard, detailsCard(verification)),
    ),
  ];
}

/**
 * @param {Route} route
 * @returns {Screen}
 */
export function verificationScreen({ signal, name }) {
  const back = backLink("Verifications", "#/verifications");
  const content = live(signal, () => loadVerification(name), drawVerification);
  return { node: h("main.page.stack", back, content.node) };
}
