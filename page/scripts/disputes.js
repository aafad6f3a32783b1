// Second thoughts on a verdict: disputes, rulings and audits, and who may start which.

/** @param {boolean} pass */
function qualityOf(pass) {
  return pass ? "the work is good" : "the work is bad";
}

/** @param {{by: string, pass?: boolean, reason?: string}} resolution */
function resolutionWords({ by, pass, reason }) {
  if (by === "window") return "Nobody disputed it";
  if (by === "nobody") return "Nobody decided it";
  const finder = by === "jury" ? "The jury found" : "The operator ruled";
  return `${finder} that ${qualityOf(pass)}${reason ? `: ${reason}` : ""}`;
}

/** One provisional verdict, and what became of it. */
function roundView(round) {
  const { outcome, disputed_by, resolution, for_worker, against_worker } = round;
  const isCounted = isShown(for_worker);
  const result = resolution ? resolutionWords(resolution) : isCounted && "Awaits the operator’s ruling";
  const about = facts([
    ["Verdict", outcome && badge(outcome)],
    ["Open to dispute", !resolution && !disputed_by && moment(round.window_closes_at, "due")],
    ["Disputed by", disputed_by],
    [
      "Jury",
      isCounted
        ? `${for_worker} for the work, ${against_worker} against`
        : moment(round.voting_closes_at, "due"),
    ],
  ]);
  return h("div.value", about, round.reason && h("blockquote", round.reason), result && h("p.prose", result));
}

function disputesCard({ reviews = [], audit, ruling }) {
  const finding = (name, { pass, reason, at }) =>
    h(
      "div.value",
      h("p.prose", `${name} found that ${qualityOf(pass)}, `, moment(at)),
      reason && h("blockquote", reason),
    );
  const parts = [
    ...reviews.map(roundView),
    ruling && finding("A ruling", ruling),
    audit && finding("An audit", audit),
  ];
  return parts.some(Boolean) && card("Disputes and audits", parts);
}

/** What the caller may do about a verification now, for `actionButton`. */
function actionsOn(verification) {
  const { verification_id: id, status } = verification;
  const isOperator = session.role === "operator";
  const isAuthor = verification.subject_id === session.name;
  const isFinal = !OPEN_STATUSES.includes(status);
  const bond = JSON.parse(verification.plan ?? "{}").dispute?.bond;
  const stake = bond
    ? ` It takes a bond of ${counted(bond, "credit")}, which returns if the verdict is overturned.`
    : "";
  const verdicts = () => choices(FINDINGS.map((finding) => ({ ...finding, key: null })));
  const passOf = (fields) => fields.get("answer") === PASS.value;

  const dispute = {
    label: "Dispute",
    words: `A jury of staked verifiers looks at the work again.${stake}`,
    fields: () => reasonField(true),
    send: (fields, once) =>
      post(
        path`verifications/${id}/dispute`,
        { subject_id: session.name, reason: fields.get("reason") },
        once,
      ),
    done: "The verdict is in dispute",
  };
  const rule = {
    label: "Give a ruling",
    words: isFinal
      ? "The verdict is final, so this corrects only reputations."
      : "This decides the verdict now, in place of a jury.",
    fields: () => [verdicts(), reasonField(false)],
    send: (fields, once) =>
      post(
        path`verifications/${id}/ruling`,
        { pass: passOf(fields), reason: fields.get("reason") || null },
        once,
      ),
    done: "The ruling is recorded",
  };
  const audit = {
    label: "Audit",
    words:
      "Record the true answer. Track records learn from it, and the verdict stays. It cannot be changed.",
    fields: verdicts,
    send: (fields) => post(path`verifications/${id}/audit`, { pass: passOf(fields) }),
    done: "The audit is recorded",
  };
  const cancel = {
    label: "Cancel verification",
    words: "It ends as cancelled, and cannot be opened again.",
    send: () => call(path`verifications/${id}/cancel`, { method: "POST" }),
    done: "It is cancelled",
  };
  const hasVerdict = status !== "pending" && status !== "cancelled";
  return [
    status === "provisional" && hasInbox() && dispute,
    isOperator && hasVerdict && !verification.ruling && rule,
    isOperator && hasVerdict && !verification.audit && audit,
    !isFinal && (isOperator || isAuthor) && cancel,
  ].filter(Boolean);
}
