// An agent's credits: the ways to move them, and the ledger of how they moved.

import { post } from "./api.js";
import { actionButton } from "./dialogs.js";
import { h } from "./dom.js";
import { amountField, reasonField } from "./forms.js";
import { session } from "./session.js";
import { path } from "./urls.js";
import { card, table, tiles } from "./widgets.js";
import { relativeTime, sentenceCase } from "./words.js";

/** @import { Agent, LedgerEntry } from "../documents.ts" */
/** @import { List } from "./api.js" */
/** @import { Action } from "./dialogs.js" */

const LEDGER_ROWS = 200;

/**
 * @param {string} name the agent's
 * @param {"credit" | "stake" | "unstake" | "slash"} verb
 * @param {string} explanation
 * @returns {Action}
 */
function movement(name, verb, explanation) {
  const needsReason = verb === "credit" || verb === "slash";
  return {
    label: sentenceCase(verb),
    explanation,
    fields: () => [
      amountField("Credits"),
      needsReason && reasonField({ required: true }),
    ],
    send(values, idempotencyKey) {
      const amount = Number(values.get("amount"));
      const body = { amount, reason: values.get("reason") };
      return post(path`agents/${name}/${verb}`, body, idempotencyKey);
    },
    confirmation: "The credits have moved",
  };
}

/**
 * The movements of an agent's credits that the reader may make.
 * @param {string} name
 */
function allowedMovements(name) {
  const staking = [
    movement(name, "stake", "Moves credits from the balance to the stake."),
    movement(
      name,
      "unstake",
      "Moves credits that are not locked back to the balance.",
    ),
  ];
  if (session.role === "operator") {
    return [
      movement(name, "credit", `Adds to the balance of ${name}.`),
      ...staking,
      movement(
        name,
        "slash",
        `Takes from the stake of ${name}, locked or not.`,
      ),
    ];
  }
  return session.role !== "observer" && name === session.name ? staking : [];
}

/**
 * @param {Agent} agent
 * @param {() => void} refresh
 */
export function creditsCard(agent, refresh) {
  const sums = tiles([
    ["Balance", agent.balance.toLocaleString()],
    ["Stake", agent.stake.toLocaleString()],
    ["Held for verifications", agent.held.toLocaleString()],
    ["Stake that is locked", agent.locked_stake.toLocaleString()],
  ]);
  const buttons = allowedMovements(agent.subject_id).map((action) =>
    actionButton(action, refresh),
  );
  return card("Credits", h("div.chart", sums, h("div.actions", buttons)));
}

/** @param {LedgerEntry} entry */
function movementCell({ kind, verification_id: id, reason, from, to }) {
  const label = sentenceCase(kind);
  const title = id
    ? h("a", { href: path`#/verifications/${id}` }, label)
    : h("strong", label);
  return [title, h("small", reason ?? `${from} → ${to}`)];
}

/** @param {List<LedgerEntry>} ledger oldest first */
export function ledgerCard({ items, more }) {
  if (!items.length) {
    const none = h("p.muted", "No credits have moved.");
    return card("Ledger", h("div.value", none));
  }
  const rows = table(items.slice(-LEDGER_ROWS).reverse(), [
    ["Movement", movementCell, ".lead"],
    ["Credits", (entry) => entry.amount.toLocaleString(), ".number"],
    ["Balance", (entry) => entry.balance.toLocaleString(), ".number"],
    ["Stake", (entry) => entry.stake.toLocaleString(), ".number.extra"],
    ["When", (entry) => relativeTime(entry.at), ".number.extra"],
  ]);
  const isPartial = more || items.length > LEDGER_ROWS;
  const first = Math.max(1, items.length - LEDGER_ROWS + 1);
  const extent = `These are entries ${first} to ${items.length}. The API lists them all.`;
  return card(
    "Ledger",
    rows,
    isPartial && h("div.value", h("p.muted", extent)),
  );
}
