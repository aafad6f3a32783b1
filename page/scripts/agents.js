// Agents: their track records, credits and ledgers.

const AGENTS_STEP = 200;
const LEDGER_ROWS = 200;

/** @param {number} reputation */
function reputationView(reputation) {
  const bar = h("span.meter", h("i", { style: { width: `${reputation * 100}%` } }));
  return h("span.reputation", bar, reputation.toFixed(2));
}

function roleOf(agent) {
  return [agent.judge ? `Model judge, ${agent.judge.model}` : sentence(agent.role), ...agent.groups].join(
    " · ",
  );
}

/** @param {{signal: AbortSignal}} route */
function agentsScreen({ signal }) {
  let steps = 1;
  function draw({ items, more }, refresh) {
    if (!items.length)
      return blank("agents", "No agents yet", "Register one with", h("code", "PUT /agents/NAME"));
    const link = ({ subject_id }) => h("a", { href: path`#/agents/${subject_id}` }, subject_id);
    const showMore = () => {
      steps++;
      refresh();
    };
    const rows = table(items, [
      ["Agent", (agent) => [link(agent), h("small", roleOf(agent))], ".lead"],
      ["Reputation", (agent) => reputationView(agent.reputation)],
      ["Panels", (agent) => agent.track_record.panels.toLocaleString(), ".number.extra"],
      ["Audits", (agent) => agent.track_record.audits.toLocaleString(), ".number.extra"],
      ["Stake", (agent) => agent.stake.toLocaleString(), ".number.extra"],
      ["Balance", (agent) => agent.balance.toLocaleString(), ".number.extra"],
    ]);
    return [rows, more && button("Show more", showMore, ".more")];
  }
  const list = live(signal, () => getList("agents", {}, steps * AGENTS_STEP), draw);
  const node = h("main.page.stack", h("header.heading", h("h1", "Agents")), list.node);
  return { node, keys: rowKeys(node) };
}

/** @param {[string, string, string?][]} figures label, value and tone */
function tiles(figures) {
  return h(
    "dl.tiles",
    figures.map(([label, value, tone]) => h(`div${tone ? `.${tone}` : ""}`, h("dt", label), h("dd", value))),
  );
}

function recordCard({ reputation, track_record: record }) {
  const basis = `reputation, from ${counted(record.panels, "panel")} and ${counted(record.audits, "audit")}`;
  const weight = (sum) => sum.toLocaleString(undefined, { maximumFractionDigits: 1 });
  const sums = tiles([
    ["Passed good work", weight(record.passed_good_work), "good"],
    ["Failed bad work", weight(record.failed_bad_work), "good"],
    ["Passed bad work", weight(record.passed_bad_work), "bad"],
    ["Failed good work", weight(record.failed_good_work), "bad"],
  ]);
  const note = h("p.muted", "An audit weighs 5, and a panel 1. A newcomer’s reputation is 0.50.");
  return card("Track record", h("div.chart", headline(reputation.toFixed(2), basis), sums, note));
}

/** The movements of credits that the caller may make, for `actionButton`. */
function movementsOf({ subject_id: name }) {
  const movement = (verb, words, hasReason) => ({
    label: sentence(verb),
    words,
    fields: () => [amountField("Credits"), hasReason && reasonField(true)],
    send: (fields, once) =>
      post(
        path`agents/${name}/${verb}`,
        { amount: Number(fields.get("amount")), reason: fields.get("reason") },
        once,
      ),
    done: "The credits have moved",
  });
  const own = [
    movement("stake", "Moves credits from the balance to the stake."),
    movement("unstake", "Moves credits that are not locked back to the balance."),
  ];
  if (session.role !== "operator") return session.role !== "observer" && name === session.name ? own : [];
  const credit = movement("credit", `Adds to the balance of ${name}.`, true);
  return [credit, ...own, movement("slash", `Takes from the stake of ${name}, locked or not.`, true)];
}

function creditsCard(agent, refresh) {
  const sums = tiles([
    ["Balance", agent.balance.toLocaleString()],
    ["Stake", agent.stake.toLocaleString()],
    ["Held for verifications", agent.held.toLocaleString()],
    ["Stake that is locked", agent.locked_stake.toLocaleString()],
  ]);
  const actions = movementsOf(agent).map((action) => actionButton(action, refresh));
  return card("Credits", h("div.chart", sums, h("div.actions", actions)));
}

/** @param {{items: object[], more: boolean}} ledger oldest first */
function ledgerCard({ items, more }) {
  if (!items.length) return card("Ledger", h("div.value", h("p.muted", "No credits have moved.")));
  const what = ({ kind, verification_id: id }) =>
    id ? h("a", { href: path`#/verifications/${id}` }, sentence(kind)) : h("strong", sentence(kind));
  const rows = table(items.slice(-LEDGER_ROWS).reverse(), [
    [
      "Movement",
      (entry) => [what(entry), h("small", entry.reason ?? `${entry.from} → ${entry.to}`)],
      ".lead",
    ],
    ["Credits", (entry) => entry.amount.toLocaleString(), ".number"],
    ["Balance", (entry) => entry.balance.toLocaleString(), ".number"],
    ["Stake", (entry) => entry.stake.toLocaleString(), ".number.extra"],
    ["When", (entry) => moment(entry.at), ".number.extra"],
  ]);
  const first = Math.max(1, items.length - LEDGER_ROWS + 1);
  const extent = `These are entries ${first} to ${items.length}. The API lists them all.`;
  return card("Ledger", rows, (more || items.length > LEDGER_ROWS) && h("div.value", h("p.muted", extent)));
}

/** @param {{signal: AbortSignal, name: string}} route */
function agentScreen({ signal, name }) {
  // A ledger can be long, so it is read again only when the agent has changed.
  let known = null;
  async function load() {
    const agent = await get(path`agents/${name}`);
    const isSame = JSON.stringify(agent) === JSON.stringify(known?.agent);
    known = isSame ? known : { agent, ledger: await getList(path`agents/${name}/ledger`) };
    return known;
  }
  function draw({ agent, ledger }, refresh) {
    const about = facts([
      ["Role", roleOf(agent)],
      ["Family", agent.family],
      ["Task types", agent.task_types.join(", ") || null],
      ["Required policy", agent.required_policy],
      ["Trust key", agent.trust_key],
      ["Registered", moment(agent.created_at)],
    ]);
    const authored = h(
      "a.button",
      { href: `#/verifications${queryOf({ subject_id: name })}` },
      "Work handed in",
    );
    return [
      h("header.heading", h("div", h("h1", name), about), authored),
      h("div.pair", recordCard(agent), creditsCard(agent, refresh)),
      ledgerCard(ledger),
    ];
  }
  const back = h("a.back", { href: "#/agents" }, icon("back"), "Agents");
  return { node: h("main.page.stack", back, live(signal, load, draw).node) };
}
