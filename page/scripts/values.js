// Users' values, laid out for reading. Nothing is left out, and nothing becomes
// a link or markup.

import { fill, h } from "./dom.js";
import { indented, Literal, parseExactly } from "./json.js";
import { card } from "./widgets.js";

/** @import { Verification } from "../documents.ts" */
/** @import { Content } from "./dom.js" */
/** @import { JsonValue } from "./json.js" */

/**
 * A longer value is one block of text, since an element for each part would
 * stall the browser.
 */
const MAX_LAID_OUT_LENGTH = 50_000;
const MAX_LAID_OUT_DEPTH = 5;

const CODE =
  /^( {2,}|\t)\S|[{};]\s*$|^(def|fn|func|import|class|SELECT|UPDATE|DELETE|#!)\b|^\s*<[a-z!]/m;
const DIFF = /^@@ .* @@/m;
const FENCED = /(^```.*\n[\s\S]*?^```$)\n?/m;

/**
 * Strings that are quoted, since they could be taken for another type or for
 * nothing.
 */
const AMBIGUOUS = /^\s*(-?[\d.]+(e[+-]?\d+)?|true|false|null|\[\]|\{\})?\s*$/i;

/**
 * The class of a diff's line, by its first character.
 * @type {Record<string, string | undefined>}
 */
const DIFF_CLASSES = { "+": ".added", "-": ".removed", "@": ".hunk" };

/** @param {string} text */
function codeBlock(text) {
  const isDiff = DIFF.test(text);
  const lines = text.split(/(?<=\n)/).map((line) => {
    const classes = isDiff ? DIFF_CLASSES[line[0]] : undefined;
    return h(`span${classes ?? ""}`, line);
  });
  return h("pre.code", lines);
}

/**
 * Prose, code, or prose with fenced code.
 * @param {string} text
 */
function textView(text) {
  if (text.length > MAX_LAID_OUT_LENGTH) return h("pre.json", text);
  if (AMBIGUOUS.test(text)) return h("p.prose", JSON.stringify(text));
  const parts = DIFF.test(text) ? [text] : text.split(FENCED);
  const isAllCode = parts.length === 1 && CODE.test(text);
  return parts.map((part, index) => {
    const isFenced = index % 2 === 1;
    const isCode = isAllCode || isFenced || DIFF.test(part);
    return part && (isCode ? codeBlock(part) : h("p.prose", part));
  });
}

/**
 * Whether a field's value goes under its name rather than beside it.
 * @param {JsonValue} value
 */
function needsFullWidth(value) {
  if (value instanceof Literal) return false;
  if (typeof value === "string") return value.includes("\n");
  return Array.isArray(value) ? value.length > 0 : value.size > 0;
}

/**
 * @param {JsonValue} value
 * @returns {Content}
 */
function treeView(value) {
  if (value instanceof Literal) return h("code.literal", value.text);
  if (typeof value === "string") return textView(value);
  const members = [...value.entries()];
  const isList = Array.isArray(value);
  if (!members.length) return h("code.literal", isList ? "[]" : "{}");
  const rows = members.map(([key, member]) => {
    const isWide = !isList && needsFullWidth(member);
    const name = h("dt", key === "" ? '""' : key);
    return h(isWide ? "div.wide" : "div", name, h("dd", treeView(member)));
  });
  return h(isList ? "dl.tree.items" : "dl.tree", rows);
}

/**
 * @param {JsonValue} value
 * @returns {number}
 */
function depthOf(value) {
  if (value instanceof Literal || typeof value === "string") return 0;
  const depths = [...value.values()].map(depthOf);
  return 1 + Math.max(0, ...depths);
}

/** @param {string} json */
export function jsonView(json) {
  return h("pre.json", indented(json));
}

/** @param {string} json */
export function valueView(json) {
  const isString = json.startsWith('"');
  if (json.length > MAX_LAID_OUT_LENGTH && !isString) return jsonView(json);
  const value = parseExactly(json);
  return depthOf(value) > MAX_LAID_OUT_DEPTH ? jsonView(json) : treeView(value);
}

/**
 * A card for a value, if there is one, with a switch to its exact JSON.
 * @param {string} title
 * @param {string | undefined} json
 */
export function valueCard(title, json) {
  if (json === undefined) return null;
  const body = h("div.value", valueView(json));
  const onclick = () => {
    const isExact = toggle.ariaPressed !== "true";
    toggle.ariaPressed = String(isExact);
    fill(body, isExact ? jsonView(json) : valueView(json));
  };
  const toggle = h(
    "button.toggle",
    { onclick, "aria-pressed": "false", "data-keep": title },
    "JSON",
  );
  const section = card(title, body);
  section.querySelector("header")?.append(toggle);
  return section;
}

/**
 * The cards for a verification's criteria, input and work.
 * @param {Verification} verification
 */
export function evidence({
  input,
  work,
  criteria,
  sub_task_data_ptr: pointer,
}) {
  const noWork = h("p.muted", "The request has no work of its own.");
  const workCard =
    valueCard("Work", work) ?? card("Work", h("div.value", noWork));
  return [
    valueCard("Criteria", criteria),
    h("div.pair", valueCard("Input", input), workCard),
    pointer && card("Data pointer", h("div.value", h("p.prose", pointer))),
  ];
}

/**
 * A closed section, whose content is made when it is first opened.
 * @param {string} title
 * @param {string} name by which `redraw` keeps it open
 * @param {() => Content} content
 */
export function disclosure(title, name, content) {
  const ontoggle = () => {
    const isEmpty = details.childElementCount === 1;
    if (isEmpty) details.append(h("div.value", content()));
  };
  const details = h(
    "details",
    { ontoggle, "data-keep": name },
    h("summary", title),
  );
  return details;
}
