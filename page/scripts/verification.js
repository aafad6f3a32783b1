// One verification: its verdict, what was checked, and how it went.

/**
 * The verification and its history, and its inbox item if the reader has yet to answer.
 * @param {string} id
 */
async function loadVerification(id) {
  if (hasInbox() && !inbox.items) await inbox.refresh();
  const item = hasInbox() && inbox.items?.find((item) => item.verification_id === id);
  // With no keys the history has no verifier's view, and would give the others' answers away.
  const isBlind = item && session.isOpen;
  const [verification, history] = await Promise.all([
    isBlind ? getAsReviewer(id) : get(path`verifications/${id}`),
    !isBlind && getList(path`verifications/${id}/history`),
  ]);
  return { verification, events: history.items, awaited: item && keyOf(item) };
}

function verdictCard({ verdict, status }) {
  if (!verdict) return null;
  const { label, tone, picture } = lookOf(verdict.outcome);
  const isOpen = OPEN_STATUSES.includes(status);
  const sure = isShown(verdict.confidence) && `, with ${percent(verdict.confidence)} confidence`;
  const title = h("h2", icon(picture), label, isOpen && ", but not yet final", sure);
  const reasons = verdict.reasons.map(({ subject_id, reason }) =>
    h("li", h("strong", subject_id), h("p.prose", reason)),
  );
  return h(`section.verdict.${isOpen ? "wait" : tone}`, { "aria-label": "Verdict" }, title, h("ul", reasons));
}

function detailsCard(verification) {
  const { credits, metadata, plan } = verification;
  const rows = facts([
    ["Id", h("code", verification.verification_id)],
    ["Digest", verification.work_digest && h("code", verification.work_digest)],
    ["Held at the start", credits && counted(credits.hold, "credit")],
    ["Fee a seat", isShown(credits?.fee) && counted(credits.fee, "credit")],
    ["Least stake", credits?.min_stake ? counted(credits.min_stake, "credit") : null],
    ["Keys", !verification.authenticated && "off, so no name here is proven"],
  ]);
  const folded = (title, json) => json && json !== "{}" && disclosure(title, title, () => jsonView(json));
  return card("Details", h("div.value.rows", rows, folded("Plan", plan), folded("Metadata", metadata)));
}

function drawVerification({ verification, events, awaited }, refresh) {
  const { status, policy, policy_version } = verification;
  const took = timeToVerdict(verification);
  const about = facts([
    ["From", verification.subject_id],
    ["Asked", moment(verification.created_at)],
    ["Due", status === "pending" && moment(verification.deadline, "due")],
    ["Took", isShown(took) && duration(took)],
    ["Type", verification.task_type],
    ["Policy", policy && `${policy}, version ${policy_version}`],
  ]);
  const actions = actionsOn(verification).map((action) => actionButton(action, refresh));
  const answer = awaited && h("a.button.primary", { href: path`#/inbox/${awaited}` }, "Review it");
  const title = h("div.title", h("h1", taskOf(verification)), badge(status));
  return [
    h("header.heading", h("div", title, about), h("div.actions", actions, answer)),
    verdictCard(verification),
    disputesCard(verification),
    evidence(verification),
    h(
      "div.pair.ragged",
      card("Stages", stagesView(verification)),
      h("div.stack", events && card("History", historyView(events)), detailsCard(verification)),
    ),
  ];
}

/** @param {{signal: AbortSignal, name: string}} route */
function verificationScreen({ signal, name }) {
  const back = h("a.back", { href: "#/verifications" }, icon("back"), "Verifications");
  return {
    node: h("main.page.stack", back, live(signal, () => loadVerification(name), drawVerification).node),
  };
}
