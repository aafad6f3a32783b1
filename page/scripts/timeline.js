// A verification's course: its stages with their seats, and its history.

const METHODS = {
  schema: "Schema",
  assert: "Rule",
  direct: "Named verifiers",
  ranked: "Best ranked",
  auction: "Auction",
  elect: "Election",
  job: "Open job",
  vote: "Vote",
  adaptive: "Adaptive panel",
};

const EVENTS = {
  created: "handed in the work",
  updated: "changed the request",
  claimed: "claimed a seat",
  bid: "made a bid",
  declined: "declined",
  progressed: "reported progress",
  answered: "answered",
  cancelled: "cancelled it",
  deleted: "deleted it",
  disputed: "disputed the verdict",
  juror_voted: "voted on the jury",
  ruled: "gave a ruling",
  audited: "audited it",
  advanced: "moved it on",
};

/** @param {{stage: number, fallback?: number}} place */
function stageName({ stage, fallback }) {
  return `Stage ${stage + 1}${fallback ? `, fallback ${fallback}` : ""}`;
}

/** @param {string} state */
function milestone(state, ...content) {
  const { tone, picture } = lookOf(state);
  return h("li", h(`span.dot.${tone}`, icon(picture)), h("div", content));
}

function seatView(seat, position) {
  const {
    target_subject_id: name,
    submitted_by,
    verification_result: result,
    verification_output: output,
  } = seat;
  const { reason, pass, ...rest } = Object(JSON.parse(result));
  const notes = [
    submitted_by && submitted_by !== name && `sent by ${submitted_by}`,
    isShown(seat.price) && `bid ${seat.price}`,
    seat.replaced && "replaced",
    seat.late && "too late to count",
    seat.hidden && "hidden until you answer",
  ];
  const isOpen = ["pending", "in_progress"].includes(seat.status);
  const when = isOpen ? moment(seat.deadline, "due") : moment(seat.submission_time);
  const hasMore = output !== "{}" || Object.keys(rest).length > 0 || typeof (reason ?? "") !== "string";
  const whole = () => valueView(`{"result":${result},"output":${output}}`);
  return h(
    "div.seat",
    h(
      "header",
      h("strong", name),
      badge(seat.answer ?? seat.status),
      h("span.muted", notes.filter(Boolean).join(" · ")),
      when,
    ),
    typeof reason === "string" && h("p.prose", reason),
    hasMore && disclosure("Whole result", `${position} ${name}`, whole),
  );
}

/** What a stage's plan asks for, in short. */
function termsOf({ rule, when, filter, decide, voting_type }) {
  const code = (text) => text && h("code", text);
  const needs = decide?.at_least ? `at least ${decide.at_least}` : decide;
  return facts([
    ["Only if", code(when)],
    ["Checks", code(rule)],
    ["Open to", code(filter)],
    ["Needs", needs],
    ["Count", voting_type && sentence(voting_type)],
  ]);
}

function stagesView(verification) {
  const plans = JSON.parse(verification.plan ?? "{}").stages ?? [];
  const seats = seatsOf(verification);
  if (!verification.stages.length) {
    return h(
      "div.value",
      h("p.muted", "The stages are hidden while you may still be asked."),
      seats.map(seatView),
    );
  }
  const stageView = (stage, position) => {
    let plan = plans[stage.stage];
    for (let depth = 0; depth < stage.fallback; depth++) plan = plan?.fallback;
    const isOpen = stage.opened_at && verification.status === "pending";
    const state = stage.ending ?? (isOpen ? "pending" : stage.opened_at ? "stopped" : "not_reached");
    const own = seats.filter((seat) => seat.stage === stage.stage && (seat.fallback ?? 0) === stage.fallback);
    const bids = stage.bids?.map((bid) => `${bid.subject_id} ${bid.price}`).join(", ");
    return milestone(
      state,
      h("header", h("strong", METHODS[stage.method]), h("span.muted", stageName(stage)), badge(state)),
      termsOf(plan ?? {}),
      facts([
        ["Confidence", isShown(stage.confidence) && percent(stage.confidence)],
        ["Bids", bids || null],
      ]),
      own.map((seat) => seatView(seat, position)),
    );
  };
  return h("ol.timeline", verification.stages.map(stageView));
}

/** One of the things that an event led to. */
function stepWords(step) {
  const words = {
    stage_opened: () => `${stageName(step)} opened`,
    stage_ended: () => `${stageName(step)}: ${lookOf(step.ending).label.toLowerCase()}`,
    vote_opened: () => "Voting opened",
    seat_filled: () => `${step.subject_id} was seated`,
    seat_expired: () => `${step.subject_id} ran out of time`,
    jury_counted: () => `The jury found ${step.for_worker} for the work and ${step.against_worker} against`,
    overturned: () => "The verdict was overturned",
    decided: () => `Verdict: ${step.status}`,
  };
  return words[step.step]?.() ?? sentence(step.step);
}

/** @param {object[]} events */
function historyView(events) {
  const eventView = ({ type, actor, at, data }) => {
    const who = data.subject_id ?? actor;
    const decided = data.steps?.findLast((step) => step.step === "decided")?.status;
    const words = h(
      "span",
      h("strong", who),
      ` ${EVENTS[type] ?? type}`,
      who !== actor && ` (sent by ${actor})`,
    );
    const led = [data.fields?.join(", "), ...(data.steps ?? []).map(stepWords)].filter(Boolean);
    return milestone(
      data.answer ?? decided ?? type,
      h("header", words, data.answer && badge(data.answer), moment(at)),
      h("p.muted", led.join(" · ")),
    );
  };
  return h("ol.timeline", events.map(eventView));
}
