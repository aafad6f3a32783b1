// JSON that changes nothing on the way, since a verdict has to be about the very work that was handed in.
// The built-in functions round long integers, and write NaN as null and a Map as {}.

import { isInteger, isNumber, parse as parseWith } from "lossless-json";

/** A number as it was written, such as `10.10`. It is sent and digested digit for digit. */
export class WrittenNumber {
  constructor(readonly text: string) {
    if (!isNumber(text)) {
      throw new TypeError(`${JSON.stringify(text)} is not a JSON number`);
    }
  }

  toString(): string {
    return this.text;
  }
}

/** As `JSON.parse`, but an integer that a number cannot hold is a bigint. */
export function parse(text: string): unknown {
  return parseWith(text, null, (digits) => {
    const number = Number(digits);
    return isInteger(digits) && !Number.isSafeInteger(number) ? BigInt(digits) : number;
  });
}

/** Reads every number as a `WrittenNumber`. */
export function parseExact(text: string): unknown {
  return parseWith(text, null, (digits) => new WrittenNumber(digits));
}

/** As `JSON.stringify`, but it takes bigints and written numbers, and refuses what JSON cannot hold. */
export function stringify(value: unknown): string {
  return write(value, "", false, new Set());
}

/** The `work_digest` of a verification of `work`. Compare the two before acting on a verdict. */
export async function workDigest(work: unknown): Promise<string> {
  const canonical = new TextEncoder().encode(write(work, "work", true, new Set()));
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", canonical));
  return `sha256:${Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

function write(value: unknown, path: string, sortKeys: boolean, parents: Set<object>): string {
  if (typeof value === "bigint" || value instanceof WrittenNumber) {
    return String(value);
  }
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) {
    return JSON.stringify(value);
  }
  if (typeof value !== "object") {
    throw unwritable(path, typeof value === "number" ? String(value) : typeof value);
  }
  if (parents.has(value)) {
    throw unwritable(path, "value that holds itself");
  }
  parents.add(value);
  const text = writeObject(value, path, sortKeys, parents);
  parents.delete(value);
  return text;
}

function writeObject(value: object, path: string, sortKeys: boolean, parents: Set<object>): string {
  if (value instanceof Date && Number.isNaN(value.getTime())) {
    throw unwritable(path, "Date that is not valid");
  }
  if ("toJSON" in value && typeof value.toJSON === "function") {
    return write(value.toJSON(), path, sortKeys, parents);
  }
  if (Array.isArray(value)) {
    return `[${Array.from(value, (item, index) => write(item, `${path}[${index}]`, sortKeys, parents)).join(",")}]`;
  }
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind !== "Object") {
    throw unwritable(path, kind);
  }
  const getter = inheritedGetter(value);
  if (getter !== undefined) {
    throw unwritable(path ? `${path}.${getter}` : getter, "getter of a class");
  }
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  if (sortKeys) {
    fields.sort(([left], [right]) => byCodePoint(left, right));
  }
  const members = fields.map(
    ([key, field]) =>
      `${JSON.stringify(key)}:${write(field, path ? `${path}.${key}` : key, sortKeys, parents)}`,
  );
  return `{${members.join(",")}}`;
}

/** JSON leaves these out, so the check would not see a field that the caller goes on to use. */
function inheritedGetter(value: object): string | undefined {
  const parent: object | null = Object.getPrototypeOf(value);
  if (parent === null || Object.getPrototypeOf(parent) === null) {
    return undefined;
  }
  const getter = Object.entries(Object.getOwnPropertyDescriptors(parent)).find(([, it]) => it.get);
  return getter?.[0] ?? inheritedGetter(parent);
}

/** Strings compare by UTF-16 unit, which would put an emoji before U+FF5E. */
function byCodePoint(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left[index] === right[index]) {
    index += 1;
  }
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}

function unwritable(path: string, what: string): TypeError {
  return new TypeError(
    `${path || "value"}: JSON has no ${what}; send an object, array, string, number or null`,
  );
}
