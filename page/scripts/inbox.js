// The reviewer's inbox: a queue by urgency, and the item under review.

const LOOKUPS_AT_ONCE = 10;

/** Polled for as long as someone is signed in, since its count shows on every screen. */
const inbox = {
  items: null,
  error: null,
  refresh: null,
  onchange: null,
  answered: new Set(),
  drafts: new Map(),
};

/** The same for a job and for the seat that claiming it gives. */
function keyOf({ kind, verification_id, social_task_id, stage, fallback, deadline }) {
  if (kind === "vote") return social_task_id;
  if (kind === "seat" || kind === "job") return `${verification_id}-${stage}-${fallback}`;
  return `${verification_id}-${kind}-${Date.parse(deadline)}`;
}

/** Soonest deadline first, and then oldest first, which is the order of ids. */
function byUrgency(one, other) {
  const due = (item) => (item.deadline ? Date.parse(item.deadline) : Number.MAX_VALUE);
  return due(one) - due(other) || keyOf(one).localeCompare(keyOf(other));
}

/** @param {AbortSignal} signal @param {(count: number) => void} showCount */
function watchInbox(signal, showCount) {
  Object.assign(inbox, { items: null, error: null, answered: new Set(), drafts: new Map() });
  const tasks = new Map();
  async function load() {
    const { items } = await getList(path`agents/${session.name}/inbox`);
    // An invitation to vote does not name its task, so each is looked up once, a few at a time.
    const unnamed = items.filter((it) => it.verification_id && !it.task_id && !tasks.has(it.verification_id));
    const lookUp = async ({ verification_id: id }) => {
      const { task_id, task_type } = await getAsReviewer(id).catch(() => ({}));
      tasks.set(id, { task_id, task_type });
    };
    await Promise.all(unnamed.slice(0, LOOKUPS_AT_ONCE).map(lookUp));
    return items.map((item) => ({ ...tasks.get(item.verification_id), ...item }));
  }
  inbox.refresh = poll(signal, load, ({ data, error }) => {
    inbox.error = error;
    if (data) {
      // The board of jobs may lag behind an answer. A seat does not.
      const awaits = (item) => item.kind === "seat" || !inbox.answered.has(keyOf(item));
      inbox.items = data.filter(awaits).sort(byUrgency);
      showCount(inbox.items.length);
    }
    inbox.onchange?.();
  });
}

function titleOf(item) {
  return item.task_id ?? `Question ${item.social_task_id.slice(-6)}`;
}

/** @param {?string} openKey */
function queueEntry(item, openKey) {
  const link = { href: path`#/inbox/${keyOf(item)}`, "aria-current": keyOf(item) === openKey && "true" };
  const kind = [KINDS[item.kind][0], item.task_type].filter(Boolean).join(" · ");
  return h("a.entry", link, h("strong", titleOf(item)), h("span", kind), moment(item.deadline, "due"));
}

async function loadItem(item) {
  const [verification, task] = await Promise.all([
    item.verification_id && getAsReviewer(item.verification_id),
    item.social_task_id && get(path`social_tasks/${item.social_task_id}`),
  ]);
  return { item, verification, task: task?.data };
}

/** Claims a job or gives up a seat. @param {() => void} finish */
function seatButton(item, answerForm, finish) {
  const act = (verb, once) =>
    post(path`verifications/${item.verification_id}/${verb}`, { subject_id: session.name }, once);
  if (item.kind === "seat") {
    const words = "You give up this seat, and cannot take it back.";
    return actionButton(
      { label: "Decline", words, send: (_, once) => act("decline", once), done: "You declined" },
      finish,
    );
  }
  const claim = async () => {
    await act("claim");
    toast("The seat is yours");
    await inbox.refresh();
  };
  return item.kind === "job" && button("Claim", () => answerForm.attempt(claim));
}

/** The item under review. `update` takes the item as the inbox now lists it, if it still does. */
function review(loaded, finish) {
  const { item, verification, task } = loaded;
  const { context, fields, verb, send } = KINDS[item.kind][1](loaded);
  const submit = async (values) => {
    toast(await send(values));
    finish();
  };
  const sendKey = h("kbd", { "aria-hidden": "true" }, `${MODIFIER} ↵`);
  const answerForm = form(submit, fields, h("button.button.primary", verb, sendKey));
  const reason = answerForm.elements.reason;
  if (reason) {
    reason.value = inbox.drafts.get(keyOf(item)) ?? "";
    reason.addEventListener("input", () => inbox.drafts.set(keyOf(item), reason.value));
  }

  const [heading, notice] = [h("header.heading"), h("div")];
  function update(current) {
    const gone = "This has left your inbox: its time ran out, or it was settled without you.";
    fill(notice, !current && h("p.notice.warn", { role: "alert" }, icon("alert"), gone));
    const about = facts([
      ["From", verification?.subject_id ?? task.created_by_subject_id],
      ["Asked", moment((verification ?? task).created_at)],
      ["Due", moment(current?.deadline, "due")],
      ["Policy", verification?.policy],
      ["Fee", verification?.credits?.fee ? counted(verification.credits.fee, "credit") : null],
      ["Count", task && sentence(task.voting_type)],
    ]);
    const title = h("h1", verification ? taskOf(verification) : titleOf(item));
    redraw(heading, [h("div", title, about), current && seatButton(current, answerForm, finish)]);
  }
  const back = h("a.back", { href: "#/inbox" }, icon("back"), "Inbox");
  const reading = h("div.reading.stack", back, heading, context, verification && evidence(verification));
  return { nodes: [reading, h("div.answer", notice, answerForm)], update };
}

/** @param {{signal: AbortSignal, name?: string}} route */
function inboxScreen({ signal, name }) {
  const [queue, pane] = [h("nav.queue", { "aria-label": "Queue" }), h("div.pane", { tabindex: -1 })];
  const node = h("main.inbox");
  // Once an item is open, only the reviewer replaces it: an answer must never land on other work.
  let openKey = null;
  let opened = null;
  let drawn = null;
  const find = (key) => inbox.items?.find((item) => keyOf(item) === key);

  function neighbour(step) {
    const items = inbox.items ?? [];
    return items[items.indexOf(find(openKey)) + step];
  }

  function goTo(item) {
    if (item) location.hash = path`#/inbox/${keyOf(item)}`;
  }

  function finish(key) {
    const next = neighbour(1) ?? neighbour(-1);
    inbox.answered.add(key);
    inbox.drafts.delete(key);
    inbox.items = inbox.items.filter((item) => keyOf(item) !== key);
    inbox.refresh();
    if (signal.aborted) return inbox.onchange?.();
    history.replaceState(null, "", next ? path`#/inbox/${keyOf(next)}` : "#/inbox");
    showRoute();
  }

  async function open(item) {
    openKey = keyOf(item);
    fill(pane, loading());
    try {
      opened = review(await loadItem(item), () => finish(openKey));
      opened.update(find(openKey));
      // With the focus, the arrow keys scroll it.
      fill(pane, opened.nodes).focus({ preventScroll: true });
    } catch (error) {
      fill(
        pane,
        failure(error, () => open(item)),
      );
    }
  }

  function draw() {
    const state = JSON.stringify([inbox.items, inbox.error?.message]);
    if (state === drawn) return;
    drawn = state;
    const stale = inbox.error && staleNotice(inbox.error);
    if (!inbox.items) return fill(node, inbox.error ? failure(inbox.error, inbox.refresh) : loading());
    if (!openKey && !inbox.items.length) {
      const words = `Nothing awaits ${session.name}. New work appears here by itself.`;
      return fill(node, h("div.clear", stale, blank("inbox", "All clear", words)));
    }
    const wanted = name ? find(name) : inbox.items[0];
    if (!openKey && wanted) open(wanted);
    if (!openKey) fill(pane, blank("inbox", "This is not in your inbox", "It may have been answered."));
    node.classList.toggle("chosen", Boolean(name && openKey));
    opened?.update(find(openKey));
    const entries = inbox.items.map((item) => queueEntry(item, openKey));
    redraw(queue, [h("h2", `${inbox.items.length} waiting, most urgent first`), stale, entries]);
    if (pane.parentNode !== node) {
      fill(node, queue, pane);
      queueMicrotask(() => queue.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" }));
    }
  }

  const pick = (key) => () => {
    const option = pane.querySelector(`[data-key=${key}]`);
    option?.click();
    (pane.querySelector("textarea") ?? option)?.focus();
  };
  inbox.onchange = draw;
  signal.addEventListener("abort", () => (inbox.onchange = null));
  draw();
  const keys = { j: () => goTo(neighbour(1)), k: () => goTo(neighbour(-1)) };
  return { node, keys: { ...keys, p: pick("p"), f: pick("f"), u: pick("u") } };
}
