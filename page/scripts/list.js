// The list of verifications. Its filters are in the address, so a view can be shared.

const LIST_STEP = 50;

/** What a row and the charts need, so that a change in anything else redraws nothing. */
function summaryOf(verification) {
  const { verification_id, status, subject_id, verdict, created_at } = verification;
  const awaited = seatsOf(verification).filter((seat) => ["pending", "in_progress"].includes(seat.status));
  const names = awaited.map((seat) => seat.target_subject_id).join(", ");
  const note =
    status === "pending" ? `Waiting for ${names || "a verifier"}` : verdict?.reasons.at(-1)?.reason;
  return { verification_id, status, subject_id, verdict, created_at, task: taskOf(verification), note };
}

/** @param {ReturnType<summaryOf>[]} rows */
function verificationTable(rows) {
  const link = (row) => h("a", { href: path`#/verifications/${row.verification_id}` }, row.task);
  const took = (row) => isShown(timeToVerdict(row)) && duration(timeToVerdict(row));
  return table(rows, [
    ["Task", (row) => [link(row), h("small", row.note)], ".lead"],
    ["Status", (row) => badge(row.status)],
    ["Author", (row) => row.subject_id, ".extra"],
    ["Took", took, ".number.extra"],
    ["Asked", (row) => moment(row.created_at), ".number.extra"],
  ]);
}

/** @param {{signal: AbortSignal, query: URLSearchParams}} route */
function listScreen({ signal, query }) {
  const search = (name, label) =>
    h("input", { name, type: "search", placeholder: label, "aria-label": label });
  const statuses = STATUSES.map((status) => h("option", { value: status }, lookOf(status).label));
  const controls = [
    search("task_id", "Task id"),
    search("subject_id", "Author"),
    h(
      "select",
      { name: "status", "aria-label": "Status" },
      h("option", { value: "" }, "Any status"),
      statuses,
    ),
  ];
  for (const control of controls) control.value = query.get(control.name) ?? "";
  const chosen = () => Object.fromEntries(controls.map((control) => [control.name, control.value]));
  let filter = chosen();
  let steps = 1;

  async function load() {
    const { items, more } = await getList("verifications", filter, steps * LIST_STEP, steps * 10);
    return { rows: items.map(summaryOf), more, filter };
  }

  function draw({ rows, more }, refresh) {
    const showOlder = () => {
      steps++;
      refresh();
    };
    const older = more && button("Show older", showOlder, ".more");
    if (rows.length)
      return [h("div.pair", outcomeChart(rows), timeChart(rows)), verificationTable(rows), older];
    if (more) return blank("list", "No recent match", "Older verifications may match.", older);
    if (queryOf(filter)) return blank("list", "No match", "A task id or an author must match in full.");
    const example = `countersign verify work.json --url ${ROOT}`;
    return blank(
      "list",
      "No verifications yet",
      "Hand in some work, and it appears here.",
      h("code", example),
    );
  }

  const list = live(signal, load, draw);
  const apply = () => {
    [filter, steps] = [chosen(), 1];
    history.replaceState(null, "", `#/verifications${queryOf(filter)}`);
    list.refresh();
  };
  const filters = h("div.filters", { role: "search", onchange: apply, onsearch: apply }, controls);
  const node = h("main.page.stack", h("header.heading", h("h1", "Verifications"), filters), list.node);
  return { node, keys: { ...rowKeys(node), "/": () => controls[0].focus() } };
}

/** J and K move through a table's links. @param {HTMLElement} node */
function rowKeys(node) {
  const move = (step) => () => {
    const links = [...node.querySelectorAll("td a")];
    links[links.indexOf(document.activeElement) + step]?.focus();
  };
  return { j: move(1), k: move(-1) };
}
