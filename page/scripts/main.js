// The frame around every screen: navigation, addresses and the keyboard.

const MODIFIER = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘" : "Ctrl";

/** A screen takes a route, and gives its `node` and its own `keys`. `one` is for an address with a name. */
const SECTIONS = [
  { id: "inbox", picture: "inbox", all: inboxScreen, one: inboxScreen },
  { id: "verifications", picture: "list", all: listScreen, one: verificationScreen },
  { id: "agents", picture: "agents", all: agentsScreen, one: agentScreen },
];

const SHORTCUTS = [
  [["P", "F", "U"], "Choose pass, fail or can’t tell"],
  [[`${MODIFIER} ↵`], "Send, and go on to the next"],
  [["Esc"], "Leave a text box"],
  [["J", "K"], "Next, previous"],
  [["1", "2", "3"], "Inbox, verifications, agents"],
  [["/"], "Filter the list"],
  [["?"], "Show these"],
];

/** What is on show. Aborting a controller stops the polling that belongs to it. */
const shown = { shell: null, screen: null, keys: {} };

function sections() {
  return SECTIONS.filter(({ id }) => id !== "inbox" || hasInbox());
}

function leaveScreen() {
  shown.screen?.abort();
  document.querySelector("dialog")?.close();
}

function leave() {
  leaveScreen();
  shown.shell?.abort();
  document.title = "Countersign";
}

function showShortcuts() {
  const rows = SHORTCUTS.map(([keys, words]) => [words, keys.map((key) => h("kbd", key))]);
  const close = h(
    "footer",
    button("Close", () => dialog.close()),
  );
  const dialog = showDialog("Keyboard shortcuts", h("div.shortcuts", facts(rows)), close);
}

function showShell() {
  leave();
  shown.shell = new AbortController();
  const count = h("span.count");
  const tab = ({ id, picture }) =>
    h("a", { href: `#/${id}` }, icon(picture), sentence(id), id === "inbox" && count);
  const help = h("button.toggle.extra", { onclick: showShortcuts }, "Shortcuts");
  const mode =
    session.isOpen && h("span.badge.quiet.extra", { title: "Anyone here can act as anyone" }, "No keys");
  const account = h(
    "div.account",
    help,
    mode,
    h("strong", session.name),
    button("Sign out", () => signOut()),
  );
  const bar = h("header.bar", brand(), h("nav", { "aria-label": "Sections" }, sections().map(tab)), account);
  fill(document.getElementById("app"), bar, h("main"));
  if (hasInbox()) {
    watchInbox(shown.shell.signal, (waiting) => {
      fill(count, waiting || null);
      document.title = waiting ? `(${waiting}) Countersign` : "Countersign";
    });
  }
  showRoute();
}

/** Shows what the address names: `#/section/name?query`. */
function showRoute() {
  if (!session.name) return;
  const [, id, name, query] = /^(?:#\/([^/?]*)\/?([^?]*)\??(.*))?/.exec(location.hash);
  const section = sections().find((it) => it.id === id);
  let decoded;
  try {
    decoded = section && decodeURIComponent(name);
  } catch {
    // A mangled link leads to its section.
  }
  const { id: current, all, one } = section ?? sections()[0];
  leaveScreen();
  shown.screen = new AbortController();
  const route = { signal: shown.screen.signal, name: decoded, query: new URLSearchParams(query) };
  const { node, keys = {} } = (decoded ? one : all)(route);
  shown.keys = keys;
  document.querySelector("main").replaceWith(node);
  scrollTo(0, 0);
  for (const link of document.querySelectorAll(".bar nav a")) {
    link.ariaCurrent = link.hash === `#/${current}` ? "page" : null;
  }
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (!session.name || event.isComposing || event.altKey) return;
  const dialog = document.querySelector("dialog");
  if (event.ctrlKey || event.metaKey) {
    if (event.key !== "Enter" || event.repeat) return;
    const open = (dialog ?? document).querySelector("form");
    if (open) event.preventDefault();
    return open?.requestSubmit();
  }
  if (dialog) return;
  if (event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const section = SECTIONS[Number(event.key) - 1];
  const goThere = section && (() => (location.hash = `#/${section.id}`));
  const action = event.key === "?" ? showShortcuts : (shown.keys[event.key.toLowerCase()] ?? goThere);
  if (!action) return;
  event.preventDefault();
  action();
}

addEventListener("hashchange", showRoute);
addEventListener("keydown", onKey);
setInterval(() => document.querySelectorAll("time").forEach(retell), 1000);
start();
