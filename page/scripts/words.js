// The service's states, times and amounts, as people read them.

import { h } from "./dom.js";
import { icon } from "./widgets.js";

/** @import { IconName } from "./widgets.js" */

/**
 * How each status, ending and answer is shown.
 * @type {Record<string, [label: string, tone: string, picture: IconName]>}
 */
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

/** @type {[milliseconds: number, name: string][]} */
const UNITS = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "min"],
  [1000, "s"],
];
const URGENT_MILLISECONDS = 15 * 60_000;

/**
 * Turns `bond_return` into "Bond return".
 * @param {string} name
 */
export function sentenceCase(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** @param {string} state */
export function appearanceOf(state) {
  const [label, tone, picture] = STATES[state] ?? [
    sentenceCase(state),
    "quiet",
    "dash",
  ];
  return { label, tone, picture };
}

/** @param {string} state */
export function badge(state) {
  const { label, tone, picture } = appearanceOf(state);
  return h(`span.badge.${tone}`, icon(picture), label);
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const largestUnit = UNITS.find(([size]) => milliseconds >= size);
  const [size, name] = largestUnit ?? [1, "ms"];
  return `${Math.floor(milliseconds / size)} ${name}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Rounds down, so that only certainty is 100%.
 * @param {number} share from 0 to 1
 */
export function percent(share) {
  return `${Math.floor(share * 1000 + 1e-9) / 10}%`;
}

/**
 * A time relative to now, which `updateTimes` keeps current.
 * @param {string | null | undefined} at
 * @param {"past" | "due"} [kind]
 */
export function relativeTime(at, kind = "past") {
  if (!at) return null;
  const title = new Date(at).toLocaleString();
  const time = h("time", { datetime: at, title, "data-kind": kind });
  updateTime(time);
  return time;
}

export function updateTimes() {
  document.querySelectorAll("time").forEach(updateTime);
}

/** @param {HTMLTimeElement} time */
function updateTime(time) {
  const ahead = Date.parse(time.dateTime) - Date.now();
  let words = ahead > -60_000 ? "just now" : `${duration(-ahead)} ago`;
  if (time.dataset.kind === "due") {
    words = ahead >= 1000 ? `${duration(ahead)} left` : "time is up";
    time.classList.toggle("urgent", ahead < URGENT_MILLISECONDS);
  }
  if (time.textContent !== words) time.textContent = words;
}
