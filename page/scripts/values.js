// Users' values, laid out for reading. Nothing is left out, and nothing becomes a link or markup.

/** A longer value is one block of text, since an element for each part would stall the browser. */
const MOST_LAID_OUT = 50_000;
const DEEPEST_LAID_OUT = 5;

const CODE = /^( {2,}|\t)\S|[{};]\s*$|^(def|fn|func|import|class|SELECT|UPDATE|DELETE|#!)\b|^\s*<[a-z!]/m;
const DIFF = /^@@ .* @@/m;
const FENCED = /(^```.*\n[^]*?^```$)\n?/m;
/** Strings that are quoted, since they could be taken for another type or for nothing. */
const AMBIGUOUS = /^\s*(-?[\d.]+(e[+-]?\d+)?|true|false|null|\[\]|\{\})?\s*$/i;

/** @param {string} text */
function codeBlock(text) {
  const isDiff = DIFF.test(text);
  const change = (line) => (isDiff && { "+": ".added", "-": ".removed", "@": ".hunk" }[line[0]]) || "";
  return h(
    "pre.code",
    text.split(/(?<=\n)/).map((line) => h(`span${change(line)}`, line)),
  );
}

/** Prose, code, or prose with fenced code. @param {string} text */
function textView(text) {
  if (text.length > MOST_LAID_OUT) return h("pre.json", text);
  if (AMBIGUOUS.test(text)) return h("p.prose", JSON.stringify(text));
  const parts = DIFF.test(text) ? [text] : text.split(FENCED);
  const isCode = (part, at) => at % 2 || DIFF.test(part) || (parts.length === 1 && CODE.test(part));
  return parts.map((part, at) => part && (isCode(part, at) ? codeBlock(part) : h("p.prose", part)));
}

/** @param {ReturnType<parseWritten>} value */
function treeView(value) {
  if (value instanceof Literal) return h("code.literal", value.text);
  if (typeof value === "string") return textView(value);
  const members = [...value.entries()];
  const isList = Array.isArray(value);
  if (!members.length) return h("code.literal", isList ? "[]" : "{}");
  const row = ([key, member]) => {
    const isWide =
      !isList && (member.size || (typeof member === "string" ? member.includes("\n") : member.length));
    return h(`div${isWide ? ".wide" : ""}`, h("dt", key === "" ? '""' : key), h("dd", treeView(member)));
  };
  return h(`dl.tree${isList ? ".items" : ""}`, members.map(row));
}

/** @param {ReturnType<parseWritten>} value */
function depthOf(value) {
  if (value instanceof Literal || typeof value === "string") return 0;
  return 1 + Math.max(0, ...[...value.values()].map(depthOf));
}

/** @param {string} json */
function jsonView(json) {
  return h("pre.json", indented(json));
}

/** @param {string} json */
function valueView(json) {
  if (json.length > MOST_LAID_OUT && !json.startsWith('"')) return jsonView(json);
  const value = parseWritten(json);
  return depthOf(value) > DEEPEST_LAID_OUT ? jsonView(json) : treeView(value);
}

/** A card for a value, if there is one, with a switch to its exact JSON. @param {string} [json] */
function valueCard(title, json) {
  if (json === undefined) return null;
  const body = h("div.value", valueView(json));
  const onclick = () => {
    const isExact = toggle.ariaPressed !== "true";
    toggle.ariaPressed = String(isExact);
    fill(body, isExact ? jsonView(json) : valueView(json));
  };
  const toggle = h("button.toggle", { onclick, "aria-pressed": "false", "data-keep": title }, "JSON");
  const section = card(title, body);
  section.firstChild.append(toggle);
  return section;
}

/** What good means, what was asked and what was made. */
function evidence({ input, work, criteria, sub_task_data_ptr }) {
  const pointer = sub_task_data_ptr && card("Data pointer", h("div.value", h("p.prose", sub_task_data_ptr)));
  const none = card("Work", h("div.value", h("p.muted", "The request has no work of its own.")));
  return [
    valueCard("Criteria", criteria),
    h("div.pair", valueCard("Input", input), valueCard("Work", work) ?? none),
    pointer,
  ];
}

/** A closed section, whose content is made when it is first opened. @param {() => unknown} content */
function disclosure(title, name, content) {
  const ontoggle = () => details.childElementCount === 1 && details.append(h("div.value", content()));
  const details = h("details", { ontoggle, "data-keep": name }, h("summary", title));
  return details;
}
