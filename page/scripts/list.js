// The list of verifications. Its filters are in the address, so a view can be
// shared.

import { getList } from "./api.js";
import { outcomeChart, timeChart } from "./charts.js";
import { h, isShown } from "./dom.js";
import { live } from "./live.js";
import {
  awaitsAnswer,
  STATUSES,
  seatsOf,
  taskOf,
  timeToVerdict,
} from "./progress.js";
import { rowKeys } from "./shortcuts.js";
import { path, queryOf, ROOT } from "./urls.js";
import { button, emptyState, table } from "./widgets.js";
import { appearanceOf, badge, duration, relativeTime } from "./words.js";

/** @import { Verification } from "../documents.ts" */
/** @import { Route, Screen } from "../screens.ts" */
/** @import { List } from "./api.js" */

/** @typedef {ReturnType<typeof rowOf>} Row */

/** The list starts with one batch, and "Show older" adds another. */
const ROWS_PER_BATCH = 50;
const MAX_PAGES_PER_BATCH = 10;

/**
 * Whom a verification waits for, or else the last reason for its verdict.
 * @param {Verification} verification
 */
function noteOf(verification) {
  if (verification.status !== "pending") {
    return verification.verdict?.reasons.at(-1)?.reason;
  }
  const awaited = seatsOf(verification).filter(awaitsAnswer);
  const names = awaited.map((seat) => seat.target_subject_id).join(", ");
  return `Waiting for ${names || "a verifier"}`;
}

/**
 * Only what the table and the charts need, so that a change in anything else
 * redraws nothing.
 * @param {Verification} verification
 */
function rowOf(verification) {
  const { verification_id, status, subject_id, verdict, created_at } =
    verification;
  const task = taskOf(verification);
  const note = noteOf(verification);
  return {
    verification_id,
    status,
    subject_id,
    verdict,
    created_at,
    task,
    note,
  };
}

/** @param {Row} row */
function taskCell({ verification_id, task, note }) {
  const href = path`#/verifications/${verification_id}`;
  return [h("a", { href }, task), h("small", note)];
}

/** @param {Row} row */
function tookCell(row) {
  const took = timeToVerdict(row);
  return isShown(took) && duration(took);
}

/** @param {Row[]} rows */
function verificationTable(rows) {
  return table(rows, [
    ["Task", taskCell, ".lead"],
    ["Status", (row) => badge(row.status)],
    ["Author", (row) => row.subject_id, ".extra"],
    ["Took", tookCell, ".number.extra"],
    ["Asked", (row) => relativeTime(row.created_at), ".number.extra"],
  ]);
}

/**
 * @param {string} name
 * @param {string} label
 */
function searchBox(name, label) {
  return h("input", {
    name,
    type: "search",
    placeholder: label,
    "aria-label": label,
  });
}

function statusMenu() {
  const any = h("option", { value: "" }, "Any status");
  const options = STATUSES.map((status) =>
    h("option", { value: status }, appearanceOf(status).label),
  );
  return h("select", { name: "status", "aria-label": "Status" }, any, options);
}

function firstUseHint() {
  const example = h("code", `countersign verify work.json --url ${ROOT}`);
  const words = "Hand in some work, and it appears here.";
  return emptyState("list", "No verifications yet", words, example);
}

/**
 * @param {Route} route
 * @returns {Screen}
 */
export function listScreen({ signal, query }) {
  const controls = [
    searchBox("task_id", "Task id"),
    searchBox("subject_id", "Author"),
    statusMenu(),
  ];
  for (const control of controls) control.value = query.get(control.name) ?? "";
  let filter = readFilter();
  let batches = 1;

  function readFilter() {
    return Object.fromEntries(controls.map(({ name, value }) => [name, value]));
  }

  function applyFilter() {
    filter = readFilter();
    batches = 1;
    history.replaceState(null, "", `#/verifications${queryOf(filter)}`);
    list.refresh();
  }

  function showOlder() {
    batches++;
    list.refresh();
  }

  async function load() {
    const count = batches * ROWS_PER_BATCH;
    const maxPages = batches * MAX_PAGES_PER_BATCH;
    /** @type {List<Verification>} */
    const { items, more } = await getList(
      "verifications",
      filter,
      count,
      maxPages,
    );
    // With the filter in the data, a new filter redraws even an empty list.
    return { rows: items.map(rowOf), more, filter };
  }

  /** @param {{rows: Row[], more: boolean}} loaded */
  function draw({ rows, more }) {
    const older = more && button("Show older", showOlder, ".more");
    if (rows.length) {
      const charts = h("div.pair", outcomeChart(rows), timeChart(rows));
      return [charts, verificationTable(rows), older];
    }
    if (more) {
      const words = "Older verifications may match.";
      return emptyState("list", "No recent match", words, older);
    }
    if (queryOf(filter)) {
      const words = "A task id or an author must match in full.";
      return emptyState("list", "No match", words);
    }
    return firstUseHint();
  }

  const list = live(signal, load, draw);
  const filters = h(
    "div.filters",
    { role: "search", onchange: applyFilter, onsearch: applyFilter },
    controls,
  );
  const heading = h("header.heading", h("h1", "Verifications"), filters);
  const node = h("main.page.stack", heading, list.node);
  return { node, keys: { ...rowKeys(node), "/": () => controls[0].focus() } };
}
