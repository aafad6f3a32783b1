// The inbox screen: a queue by urgency, beside the item under review.

import { fill, h } from "./dom.js";
import {
  addressOf,
  announceChange,
  inbox,
  keyOf,
  markAnswered,
  onInboxChange,
  titleOf,
} from "./inbox.js";
import { failure, loading, redraw, staleNotice } from "./live.js";
import { loadItem, reviewView } from "./review.js";
import { session } from "./session.js";
import { emptyState } from "./widgets.js";
import { relativeTime } from "./words.js";

/** @import { InboxItem } from "../documents.ts" */
/** @import { Route, Screen } from "../screens.ts" */

const KIND_LABELS = {
  seat: "Assigned",
  job: "Open job",
  auction: "Auction",
  vote: "Vote",
  dispute: "Jury",
};

/** @param {string | null} key */
function findItem(key) {
  return inbox.items?.find((item) => keyOf(item) === key);
}

/** @param {InboxItem | undefined} item */
function goTo(item) {
  if (item) location.hash = addressOf(item);
}

/**
 * @param {InboxItem} item
 * @param {string | null} openKey
 */
function queueEntry(item, openKey) {
  const isOpen = keyOf(item) === openKey;
  const labels = [KIND_LABELS[item.kind], item.task_type].filter(Boolean);
  return h(
    "a.entry",
    { href: addressOf(item), "aria-current": isOpen && "true" },
    h("strong", titleOf(item)),
    h("span", labels.join(" · ")),
    relativeTime(item.deadline, "due"),
  );
}

/**
 * Picks the answer that has this shortcut, and moves on to the reason.
 * @param {HTMLElement} pane
 * @param {string} key
 */
function pickAnswer(pane, key) {
  /** @type {HTMLElement | null} */
  const choice = pane.querySelector(`[data-key=${key}]`);
  choice?.click();
  const next = pane.querySelector("textarea") ?? choice;
  next?.focus();
}

/**
 * @param {Route} route
 * @returns {Screen}
 */
export function inboxScreen({ signal, name, redirect }) {
  const queue = h("nav.queue", { "aria-label": "Queue" });
  const pane = h("div.pane", { tabindex: -1 });
  const node = h("main.inbox");
  /**
   * Once an item is open, only the reviewer replaces it: an answer must never
   * land on other work.
   * @type {string | null}
   */
  let openKey = null;
  /** @type {ReturnType<typeof reviewView> | null} */
  let review = null;
  let drawnState = "";

  /** @param {1 | -1} step */
  function neighbour(step) {
    const items = inbox.items ?? [];
    return items[items.findIndex((item) => keyOf(item) === openKey) + step];
  }

  /** @param {string} key */
  function finish(key) {
    const next = neighbour(1) ?? neighbour(-1);
    markAnswered(key);
    if (signal.aborted) {
      // The reviewer moved on while the answer was being sent.
      announceChange();
    } else {
      redirect(next ? addressOf(next) : "#/inbox");
    }
  }

  /** @param {InboxItem} item */
  async function openItem(item) {
    const key = keyOf(item);
    openKey = key;
    fill(pane, loading());
    try {
      review = reviewView(await loadItem(item), () => finish(key));
      review.update(findItem(key));
      fill(pane, review.nodes);
      // The arrow keys scroll whatever has the focus.
      pane.focus({ preventScroll: true });
    } catch (error) {
      const retry = () => openItem(item);
      fill(pane, failure(error, retry));
    }
  }

  /** @param {InboxItem | undefined} wanted */
  function openIfListed(wanted) {
    if (wanted) {
      openItem(wanted);
    } else {
      fill(
        pane,
        emptyState(
          "inbox",
          "This is not in your inbox",
          "It may have been answered.",
        ),
      );
    }
  }

  function scrollToOpenEntry() {
    queue.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  function draw() {
    const { items, error } = inbox;
    const state = JSON.stringify([items, error?.message]);
    if (state === drawnState) return;
    drawnState = state;
    if (!items) {
      fill(node, error ? failure(error, inbox.refresh) : loading());
      return;
    }
    const stale = error && staleNotice(error);
    if (!openKey && !items.length) {
      const words = `Nothing awaits ${session.name}. New work appears here by itself.`;
      fill(
        node,
        h("div.clear", stale, emptyState("inbox", "All clear", words)),
      );
      return;
    }
    if (!openKey) openIfListed(name ? findItem(name) : items[0]);
    node.classList.toggle("chosen", Boolean(name && openKey));
    review?.update(findItem(openKey));
    const title = h("h2", `${items.length} waiting, most urgent first`);
    const entries = items.map((item) => queueEntry(item, openKey));
    redraw(queue, [title, stale, entries]);
    if (pane.parentNode !== node) {
      fill(node, queue, pane);
      // On the first drawing, `node` is not in the document yet.
      queueMicrotask(scrollToOpenEntry);
    }
  }

  onInboxChange(signal, draw);
  draw();
  const keys = {
    j: () => goTo(neighbour(1)),
    k: () => goTo(neighbour(-1)),
    p: () => pickAnswer(pane, "p"),
    f: () => pickAnswer(pane, "f"),
    u: () => pickAnswer(pane, "u"),
  };
  return { node, keys };
}
