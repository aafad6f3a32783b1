// JSON as it was written. JSON.parse rounds 107505301260286111, trims 10.10 and moves numeric keys first.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]:,]|[^\s{}[\]:,"]+/g;

/** The fields of replies that hold users' own JSON. */
const WRITTEN = new Set(
  ["input", "work", "criteria", "metadata", "plan", "capabilities", "goal_data", "report"]
    .concat("verification_result", "verification_output")
    .map((name) => `"${name}"`),
);

/** A number, `true`, `false` or `null`, as its text. */
class Literal {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/** @param {string} token */
function depthChange(token) {
  if (token === "{" || token === "[") return 1;
  return token === "}" || token === "]" ? -1 : 0;
}

/** Parses a reply, but leaves each of the users' values as a string of JSON text. @param {string} text */
function parseReply(text) {
  const tokens = text.match(TOKEN) ?? [];
  const kept = [];
  for (let at = 0; at < tokens.length; at++) {
    kept.push(tokens[at]);
    if (tokens[at] !== ":" || !WRITTEN.has(tokens[at - 1])) continue;
    const start = at + 1;
    let depth = 0;
    do depth += depthChange(tokens[++at]);
    while (depth > 0 && at < tokens.length);
    kept.push(JSON.stringify(tokens.slice(start, at + 1).join("")));
  }
  return JSON.parse(kept.join(""));
}

/** @param {string} text valid JSON @returns {Map | Array | string | Literal} */
function parseWritten(text) {
  const tokens = text.match(TOKEN).filter((token) => token !== ":" && token !== ",");
  let at = 0;
  function until(end, read) {
    const items = [];
    while (tokens[at] !== end) items.push(read());
    at++;
    return items;
  }
  function value() {
    const token = tokens[at++];
    if (token === "{") return new Map(until("}", () => [value(), value()]));
    if (token === "[") return until("]", value);
    return token.startsWith('"') ? JSON.parse(token) : new Literal(token);
  }
  return value();
}

/** The same tokens, a member to a line. @param {string} text valid JSON */
function indented(text) {
  let depth = 0;
  const laidOut = (token, at, tokens) => {
    const change = depthChange(token);
    depth += change;
    const newLine = () => `\n${"  ".repeat(depth)}`;
    if (token === ":") return ": ";
    if (token === "," || (change > 0 && depthChange(tokens[at + 1]) >= 0)) return token + newLine();
    return change < 0 && depthChange(tokens[at - 1]) <= 0 ? newLine() + token : token;
  };
  return text.match(TOKEN).map(laidOut).join("");
}
