/** The types of records, settings and state, which authors know as `t`. */

import { ArrayType, expected, Format, ObjectType, OptionalType, requireType } from "./type.js";
import type { Members, ObjectOf, Type } from "./type.js";

export const string: Type<string> = {
  parse(value) {
    if (typeof value === "string") return value;
    throw expected("a string", value);
  },
};

export const boolean: Type<boolean> = {
  parse(value) {
    if (typeof value === "boolean") return value;
    throw expected("true or false", value);
  },
};

/** Any finite number, as the nearest float. */
export const number: Type<number> = {
  parse(value) {
    const float = typeof value === "bigint" ? Number(value) : value;
    if (Number.isFinite(float)) return float as number;
    throw expected("a number", value);
  },
};

/** An integer that a `number` holds exactly. */
export const integer: Type<number> = {
  parse(value) {
    if (Number.isSafeInteger(value)) return value as number;
    const isLarge = typeof value === "bigint" || Number.isInteger(value);
    throw expected(isLarge ? "a `number` below 2^53 (t.bigint has no limit)" : "an integer", value);
  },
};

/** An integer of any size. */
export const bigint: Type<bigint> = {
  parse(value) {
    if (typeof value === "bigint") return value;
    if (Number.isSafeInteger(value)) return BigInt(value as number);
    throw expected("an integer", value);
  },
};

const MILLISECONDS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_PART = /(\d+(?:\.\d+)?) *(ms|s|m|h|d) */g;

/** A setting such as `"30m"` or `"1h 30m"`, as milliseconds. */
export const duration: Type<number> = {
  parse(value) {
    if (typeof value !== "string" || value === "" || value.replace(DURATION_PART, "") !== "") {
      throw expected('a duration such as "500ms", "30s", "5m", "2h" or "1d"', value);
    }
    let sum = 0;
    for (const [, count, unit] of value.matchAll(DURATION_PART)) {
      sum += Number(count) * MILLISECONDS[unit as keyof typeof MILLISECONDS];
    }
    return Math.round(sum);
  },
};

/** Any JSON value, unchecked. An integer in it is a `bigint` if no `number` holds it exactly. */
export function json<T = unknown>(): Type<T> {
  return {
    parse(value) {
      if (value !== undefined) return value as T;
      throw expected("a value", value);
    },
  };
}

/** Reads null and what is absent as `undefined`. */
export function optional<T>(type: Type<T>): Type<T | undefined> {
  return new OptionalType(requireType(type, "t.optional"));
}

export function array<T>(item: Type<T>): Type<T[]> {
  return new ArrayType(requireType(item, "t.array"));
}

/**
 * An object with these members. As an input's type it is the fast way: the host extracts just these
 * fields, and a dot in a name steps into a nested object.
 */
export function object<M extends Members>(members: M): Type<ObjectOf<M>> {
  return new ObjectType(members);
}

/** For an input: each record as UTF-8 text. */
export const text = new Format<string>("text");

/** For an input: each record as it is. */
export const bytes = new Format<Uint8Array>("bytes");

/** For an input: records stay in the host. They have a key and a time, and can be forwarded. */
export const unread = new Format<undefined>("unread");
