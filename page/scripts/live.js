// Parts of the page that keep themselves current by polling, with their loading and error states.

const POLL_MILLISECONDS = 4000;
const HIDDEN_POLL_MILLISECONDS = 60_000;

function loading() {
  return h("div.loading", { role: "progressbar", "aria-label": "Loading" }, h("i"), h("i"), h("i"), h("i"));
}

/** @param {Error} error @param {() => void} retry */
function failure(error, retry) {
  const title = { 403: "You cannot see this", 404: "There is nothing here" }[error.status];
  const node = blank("alert", title ?? "This did not load", error.message, button("Try again", retry));
  node.role = "alert";
  return node;
}

/**
 * Calls `load` now and then until `signal` aborts, and gives a function that calls it at once.
 * @template T
 * @param {AbortSignal} signal
 * @param {() => Promise<T>} load
 * @param {(outcome: {data?: T, error?: Error}) => void} report
 */
function poll(signal, load, report) {
  let timer;
  let latest = 0;
  async function refresh() {
    clearTimeout(timer);
    if (signal.aborted) return;
    const turn = ++latest;
    const outcome = await load().then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    // A slow reply must not undo a later one.
    if (turn !== latest || signal.aborted) return;
    timer = setTimeout(refresh, document.hidden ? HIDDEN_POLL_MILLISECONDS : POLL_MILLISECONDS);
    report(outcome);
  }
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  refresh();
  return refresh;
}

/** Replaces the content, but keeps the focus and whatever was opened or switched. @param {HTMLElement} node */
function redraw(node, content) {
  const nameOf = (element) => element.dataset.keep ?? element.getAttribute("href") ?? element.textContent;
  const isOn = (element) => element.open || element.ariaPressed === "true";
  const on = new Set([...node.querySelectorAll("[data-keep]")].filter(isOn).map(nameOf));
  const focused = node.contains(document.activeElement) && nameOf(document.activeElement);
  fill(node, content);
  for (const element of node.querySelectorAll("a, button, summary, details")) {
    if (on.has(element.dataset.keep)) (element.querySelector("summary") ?? element).click();
    if (nameOf(element) === focused) element.focus({ preventScroll: true });
  }
}

/** @param {Error} error */
function staleNotice(error) {
  return h("p.notice.warn", { role: "alert" }, icon("alert"), `This may be out of date. ${error.message}`);
}

/**
 * An element that shows `draw` of what `load` gives, and is drawn again only when that changes.
 * Through an outage it keeps what it had.
 * @template T
 * @param {AbortSignal} signal
 * @param {() => Promise<T>} load
 * @param {(data: T, refresh: () => void) => unknown} draw
 */
function live(signal, load, draw) {
  const [notice, content] = [h("div"), h("div.stack", loading())];
  let drawn = null;
  let failed = null;
  const refresh = poll(signal, load, ({ data, error }) => {
    if (error && error.message === failed) return;
    failed = error?.message;
    fill(notice, error?.isOutage && drawn ? staleNotice(error) : null);
    if (error && !notice.firstChild) {
      drawn = null;
      fill(content, failure(error, refresh));
    } else if (!error && JSON.stringify(data) !== drawn) {
      drawn = JSON.stringify(data);
      redraw(content, draw(data, refresh));
    }
  });
  return { node: h("div.stack", notice, content), refresh };
}
