// The list of agents, and one agent's screen.

import { get, getList } from "./api.js";
import { creditsCard, ledgerCard } from "./credits.js";
import { h } from "./dom.js";
import { live } from "./live.js";
import { rowKeys } from "./shortcuts.js";
import { path, queryOf } from "./urls.js";
import {
  backLink,
  button,
  card,
  emptyState,
  facts,
  headline,
  table,
  tiles,
} from "./widgets.js";
import { counted, relativeTime, sentenceCase } from "./words.js";

/** @import { Agent, LedgerEntry } from "../documents.ts" */
/** @import { Route, Screen } from "../screens.ts" */
/** @import { List } from "./api.js" */

/** @typedef {{agent: Agent, ledger: List<LedgerEntry>}} AgentWithLedger */

/** The list starts with one batch, and "Show more" adds another. */
const AGENTS_PER_BATCH = 200;

/** @param {Agent} agent */
function roleOf({ judge, role, groups }) {
  const title = judge ? `Model judge, ${judge.model}` : sentenceCase(role);
  return [title, ...groups].join(" · ");
}

/** @param {Agent} agent */
function nameCell(agent) {
  const href = path`#/agents/${agent.subject_id}`;
  return [h("a", { href }, agent.subject_id), h("small", roleOf(agent))];
}

/** @param {Agent} agent */
function reputationCell({ reputation }) {
  const bar = h("i", { style: { width: `${reputation * 100}%` } });
  return h("span.reputation", h("span.meter", bar), reputation.toFixed(2));
}

/** @param {Agent[]} agents */
function agentTable(agents) {
  const figure = ".number.extra";
  return table(agents, [
    ["Agent", nameCell, ".lead"],
    ["Reputation", reputationCell],
    ["Panels", (agent) => agent.track_record.panels.toLocaleString(), figure],
    ["Audits", (agent) => agent.track_record.audits.toLocaleString(), figure],
    ["Stake", (agent) => agent.stake.toLocaleString(), figure],
    ["Balance", (agent) => agent.balance.toLocaleString(), figure],
  ]);
}

/**
 * @param {Route} route
 * @returns {Screen}
 */
export function agentsScreen({ signal }) {
  let batches = 1;

  function showMore() {
    batches++;
    list.refresh();
  }

  /** @returns {Promise<List<Agent>>} */
  function load() {
    return getList("agents", {}, batches * AGENTS_PER_BATCH);
  }

  /** @param {List<Agent>} agents */
  function draw({ items, more }) {
    if (!items.length) {
      const route = h("code", "PUT /agents/NAME");
      return emptyState("agents", "No agents yet", "Register one with", route);
    }
    return [agentTable(items), more && button("Show more", showMore, ".more")];
  }

  const list = live(signal, load, draw);
  const heading = h("header.heading", h("h1", "Agents"));
  const node = h("main.page.stack", heading, list.node);
  return { node, keys: rowKeys(node) };
}

/** @param {number} sum */
function oneDecimal(sum) {
  return sum.toLocaleString(undefined, { maximumFractionDigits: 1 });
}

/** @param {Agent} agent */
function trackRecordCard({ reputation, track_record: record }) {
  const panels = counted(record.panels, "panel");
  const audits = counted(record.audits, "audit");
  const summary = headline(
    reputation.toFixed(2),
    `reputation, from ${panels} and ${audits}`,
  );
  const sums = tiles([
    ["Passed good work", oneDecimal(record.passed_good_work), "good"],
    ["Failed bad work", oneDecimal(record.failed_bad_work), "good"],
    ["Passed bad work", oneDecimal(record.passed_bad_work), "bad"],
    ["Failed good work", oneDecimal(record.failed_good_work), "bad"],
  ]);
  const note = h(
    "p.muted",
    "An audit weighs 5, and a panel 1. A newcomer’s reputation is 0.50.",
  );
  return card("Track record", h("div.chart", summary, sums, note));
}

/** @param {Agent} agent */
function agentFacts(agent) {
  return facts([
    ["Role", roleOf(agent)],
    ["Family", agent.family],
    ["Task types", agent.task_types.join(", ") || null],
    ["Required policy", agent.required_policy],
    ["Trust key", agent.trust_key],
    ["Registered", relativeTime(agent.created_at)],
  ]);
}

/**
 * @param {Route} route
 * @returns {Screen}
 */
export function agentScreen({ signal, name }) {
  /** @type {AgentWithLedger | null} */
  let known = null;

  /**
   * A ledger can be long, so it is read again only when the agent has changed.
   */
  async function load() {
    /** @type {Agent} */
    const agent = await get(path`agents/${name}`);
    if (!known || JSON.stringify(agent) !== JSON.stringify(known.agent)) {
      known = { agent, ledger: await getList(path`agents/${name}/ledger`) };
    }
    return known;
  }

  /**
   * @param {AgentWithLedger} loaded
   * @param {() => void} refresh
   */
  function draw({ agent, ledger }, refresh) {
    const href = `#/verifications${queryOf({ subject_id: name })}`;
    const workLink = h("a.button", { href }, "Work handed in");
    return [
      h("header.heading", h("div", h("h1", name), agentFacts(agent)), workLink),
      h("div.pair", trackRecordCard(agent), creditsCard(agent, refresh)),
      ledgerCard(ledger),
    ];
  }

  const back = backLink("Agents", "#/agents");
  return { node: h("main.page.stack", back, live(signal, load, draw).node) };
}
