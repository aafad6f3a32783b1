// How each kind of inbox item is answered: what it asks, its fields, and what is sent.

const PASS = { value: "pass", label: "Pass", tone: "good", picture: "pass", key: "p" };
const FAIL = { value: "fail", label: "Fail", tone: "bad", picture: "fail", key: "f" };
const UNSURE = { value: "unsure", label: "Can’t tell", tone: "warn", picture: "unsure", key: "u" };
const FINDINGS = [
  { ...PASS, label: "The work is good" },
  { ...FAIL, label: "The work is bad" },
];
const RANKED_VOTES = ["borda", "instant_runoff", "schulze"];

/**
 * @typedef {object} Question
 * @property {unknown} [context] what to read first
 * @property {unknown} fields
 * @property {string} verb
 * @property {(fields: FormData) => Promise<string>} send gives the words that confirm it
 */

/** @param {object[]} options @param {string} [type] */
function choices(options, type) {
  return h(
    "div.choices",
    { role: "group", "aria-label": "Your answer" },
    options.map((it) => choice(it, type)),
  );
}

/** @returns {Question} */
function resultQuestion({ item }) {
  const hint = "Your reason, which the author reads";
  const reason = h("textarea", { name: "reason", rows: 2, "aria-label": "Reason", placeholder: hint });
  async function send(fields) {
    const answer = [PASS, FAIL, UNSURE].find((it) => it.value === fields.get("answer"));
    const reason = fields.get("reason").trim() || undefined;
    if (!reason && answer !== PASS)
      throw new Error("Give a reason, so that the author knows what to change.");
    const pass = answer === UNSURE ? undefined : answer === PASS;
    await post(path`verifications/${item.verification_id}/submit-result`, {
      target_subject_id: session.name,
      stage: item.stage,
      fallback: item.fallback,
      status: answer === UNSURE ? "failed" : "completed",
      result_data: { verification_result: { pass, reason } },
    });
    return `You answered “${answer.label}”`;
  }
  return { fields: [reason, choices([PASS, FAIL, UNSURE])], verb: "Send", send };
}

/** @returns {Question} */
function bidQuestion({ item, verification }) {
  let stage = JSON.parse(verification.plan).stages[item.stage];
  for (let depth = 0; depth < item.fallback; depth += 1) stage = stage?.fallback;
  const limit = isShown(stage?.max_price) ? `, up to ${stage.max_price}` : "";
  async function send(fields) {
    const price = Number(fields.get("amount"));
    await post(path`verifications/${item.verification_id}/bids`, { subject_id: session.name, price });
    return `You bid ${counted(price, "credit")}`;
  }
  const words = "Bids are sealed, and the lowest wins. If yours does, the work comes back to your inbox.";
  const fields = amountField(`Your price in credits${limit}`, { min: 0 });
  return { context: h("p.notice.wait", words), fields, verb: "Bid", send };
}

/** @returns {Question} */
function juryQuestion({ item, verification }) {
  const { disputed_by, reason } = verification.reviews?.at(-1) ?? {};
  async function send(fields) {
    const vote = { subject_id: session.name, supports_worker: fields.get("answer") === PASS.value };
    await post(path`verifications/${item.verification_id}/dispute/votes`, vote);
    return "Your vote is in";
  }
  const hint = h("p.muted", "Judge the work itself. The verdict and the other votes are hidden from you.");
  const context = card("Dispute", h("div.value", h("strong", disputed_by), h("blockquote", reason), hint));
  return { context, fields: choices(FINDINGS), verb: "Vote", send };
}

/** The fields of a ballot, and how to read them as `vote_data`. */
function ballotOf({ choices: names, voting_type }, isVerdict) {
  const one = (fields) => ({ choice: fields.get("answer") });
  const isRanked = RANKED_VOTES.includes(voting_type);
  const many = (names) => ({ [isRanked ? "ranking" : "approve"]: names.filter(Boolean) });
  if (isVerdict) return [choices([PASS, FAIL]), one];
  if (!names?.length) {
    if (!isRanked && voting_type !== "approval") {
      return [field("Your choice", h("input", { name: "answer", required: true })), one];
    }
    const lines = h("textarea", { name: "answer", rows: 3, required: true });
    const read = (fields) =>
      many(
        fields
          .get("answer")
          .split("\n")
          .map((line) => line.trim()),
      );
    return [field(`Your choices, one to a line${isRanked ? ", best first" : ""}`, lines), read];
  }
  const all = (fields) => many(fields.getAll("answer"));
  if (isRanked) {
    const options = () => ["", ...names].map((name) => h("option", { value: name }, name));
    const place = (_, at) =>
      field(`Place ${at + 1}`, h("select", { name: "answer", required: !at }, options()));
    return [h("div.choices", names.map(place)), all];
  }
  const options = names.map((name) => ({ value: name, label: name }));
  return voting_type === "approval" ? [choices(options, "checkbox"), all] : [choices(options), one];
}

/** @returns {Question} */
function voteQuestion({ task, verification }) {
  const isVerdict = verification && JSON.parse(task.goal_data).decision === "verify";
  const [fields, read] = ballotOf(task, isVerdict);
  async function send(values) {
    const { social_task_id } = task;
    await post("votes", { social_task_id, submitter_subject_id: session.name, vote_data: read(values) });
    return "Your vote is in";
  }
  const asked = isVerdict ? "Does this work pass?" : "Who should verify this work?";
  const context = verification
    ? h("p.notice.wait", `${asked} Ballots are secret until the vote closes.`)
    : [
        valueCard("Question", task.goal_data),
        !["{}", "null"].includes(task.report) && valueCard("Report", task.report),
      ];
  return { context, fields, verb: "Vote", send };
}

/** For each kind of inbox item: its label, and its question. */
const KINDS = {
  seat: ["Assigned", resultQuestion],
  job: ["Open job", resultQuestion],
  auction: ["Auction", bidQuestion],
  vote: ["Vote", voteQuestion],
  dispute: ["Jury", juryQuestion],
};
