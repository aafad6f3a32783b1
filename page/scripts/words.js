// The service's states, times and amounts, as people read them.

/** For each status, ending and answer: its label, tone and icon. */
const STATES = {
  pending: ["Pending", "wait", "clock"],
  in_progress: ["In progress", "wait", "clock"],
  provisional: ["Provisional", "wait", "clock"],
  disputed: ["Disputed", "warn", "flag"],
  passed: ["Passed", "good", "pass"],
  pass: ["Pass", "good", "pass"],
  failed: ["Failed", "bad", "fail"],
  fail: ["Fail", "bad", "fail"],
  inconclusive: ["Inconclusive", "warn", "unsure"],
  undecided: ["Undecided", "warn", "unsure"],
  unclear: ["Unclear", "warn", "unsure"],
  could_not_check: ["Could not check", "warn", "unsure"],
  expired: ["Expired", "quiet", "clock"],
  timed_out: ["Timed out", "quiet", "clock"],
};
const OPEN_STATUSES = ["pending", "provisional", "disputed"];
const STATUSES = ["passed", "failed", "inconclusive", "expired", "cancelled", ...OPEN_STATUSES];

const UNITS = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "min"],
  [1000, "s"],
];
const URGENT_MILLISECONDS = 15 * 60_000;

/** @param {string} name as in `bond_return` */
function sentence(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** @param {string} state */
function lookOf(state) {
  const [label, tone, picture] = STATES[state] ?? [sentence(state), "quiet", "dash"];
  return { label, tone, picture };
}

/** @param {string} state */
function badge(state) {
  const { label, tone, picture } = lookOf(state);
  return h(`span.badge.${tone}`, icon(picture), label);
}

/** @param {number} milliseconds */
function duration(milliseconds) {
  const [size, unit] = UNITS.find(([size]) => milliseconds >= size) ?? [1, "ms"];
  return `${Math.floor(milliseconds / size)} ${unit}`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} share from 0 to 1. It rounds down, so that only certainty is 100%. */
function percent(share) {
  return `${Math.floor(share * 1000 + 1e-9) / 10}%`;
}

/** A time relative to now, which keeps itself current. @param {?string} at @param {"past" | "due"} kind */
function moment(at, kind = "past") {
  if (!at) return null;
  return retell(h("time", { datetime: at, title: new Date(at).toLocaleString(), "data-kind": kind }));
}

/** @param {HTMLTimeElement} time */
function retell(time) {
  const ahead = Date.parse(time.dateTime) - Date.now();
  let words = ahead > -60_000 ? "just now" : `${duration(-ahead)} ago`;
  if (time.dataset.kind === "due") {
    words = ahead >= 1000 ? `${duration(ahead)} left` : "time is up";
    time.classList.toggle("urgent", ahead < URGENT_MILLISECONDS);
  }
  if (time.textContent !== words) time.textContent = words;
  return time;
}

/** @param {{task_id: string, sub_task_id?: string}} verification */
function taskOf({ task_id, sub_task_id }) {
  return sub_task_id ? `${task_id} › ${sub_task_id}` : task_id;
}

function seatsOf(verification) {
  return [...verification.single_subject_results, ...verification.multi_agent_results];
}

/** Milliseconds from request to verdict, or null while there is none. */
function timeToVerdict({ verdict, created_at, status }) {
  if (!verdict || status === "cancelled") return null;
  return Math.max(0, Date.parse(verdict.decided_at) - Date.parse(created_at));
}
