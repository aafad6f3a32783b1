// Building elements. A string only ever becomes a text node.

/** Characters that hide or reorder text, by which work could read otherwise than it runs. */
const UNSEEN =
  /([\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}])/u;
const MOST_MARKS = 1000;

const ICONS = {
  logo: "M7 11l3.5 3.5L17 7M7 18h10",
  pass: "M5 12.5l4.5 4.5L19 7.5",
  fail: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  unsure: "M8.5 9a3.5 3.5 0 1 1 5.2 3c-1.1.7-1.7 1.2-1.7 2.5M12 18.5v.01",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7.5V12l3 2",
  dash: "M7 12h10",
  flag: "M6 21V4h12l-3 4.5 3 4.5H6",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 2.5h5L16 13h5",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6v.01M4.5 12v.01M4.5 18v.01",
  agents: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20c1-3.3 3.8-5 7.5-5s6.5 1.7 7.5 5",
  alert: "M12 4l9.5 16h-19zM12 10v4M12 17v.01",
  back: "M14.5 6l-6 6 6 6",
};

/**
 * `h("a.button", { href }, "text")`. Properties are optional. Children may nest in arrays, and those that
 * are null, undefined or false are left out.
 * @param {string} selector
 * @returns {HTMLElement}
 */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces an element's children. @param {HTMLElement} element */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity).filter(isShown)) {
    element.append(...(child instanceof Node ? [child] : revealed(String(child))));
  }
  return element;
}

/** @param {unknown} value */
function isShown(value) {
  return value !== null && value !== undefined && value !== false;
}

/** The text, with each unseen character spelled out. @param {string} text */
function revealed(text) {
  const spelled = (letter) => `U+${letter.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const parts = text.split(UNSEEN);
  if (parts.length > MOST_MARKS)
    return [parts.map((part, at) => (at % 2 ? `⟨${spelled(part)}⟩` : part)).join("")];
  return parts.map((part, at) =>
    at % 2 ? h("mark", { title: "An invisible character" }, spelled(part)) : part,
  );
}

/** @param {keyof ICONS} name */
function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

/** @param {string} label @param {() => void} onclick @param {string} [kind] classes, as in ".primary" */
function button(label, onclick, kind = "") {
  return h(`button.button${kind}`, { type: "button", onclick }, label);
}

/** @param {string} title */
function card(title, ...content) {
  return h("section.card", { "aria-label": title }, h("header", h("h2", title)), content);
}

/** Pairs whose value is absent are left out. @param {[string, unknown][]} pairs */
function facts(pairs) {
  const shown = pairs.filter(([, value]) => isShown(value));
  return h(
    "dl.facts",
    shown.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

/**
 * A row that has a link opens it when clicked anywhere.
 * @template T
 * @param {T[]} items
 * @param {[string, (item: T) => unknown, string?][]} columns heading, cell and classes
 */
function table(items, columns) {
  const onclick = (event) => {
    if (!event.target.closest("a") && getSelection().isCollapsed)
      event.currentTarget.querySelector("a")?.click();
  };
  const row = (item) =>
    h(
      "tr",
      { onclick },
      columns.map(([, cell, kind = ""]) => h(`td${kind}`, cell(item))),
    );
  const headings = columns.map(([heading, , kind = ""]) => h(`th${kind}`, { scope: "col" }, heading));
  return h("div.table", h("table", h("thead", h("tr", headings)), h("tbody", items.map(row))));
}

/** What stands where there is nothing else to show. @param {keyof ICONS} picture @param {string} title */
function blank(picture, title, words, ...more) {
  return h("div.blank", icon(picture), h("h2", title), h("p", words), more);
}
