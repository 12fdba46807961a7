/** What a type is. `types.ts` has the SDK's own. */

import { Mismatch } from "./errors.js";
import { toJson } from "./json.js";

/** Checks a JSON value, and returns it as a `T` or throws. What is absent is `undefined`. */
export interface Type<T> {
  parse(value: unknown): T;
}

/** The values of a type: `type Click = Infer<typeof Click>`. */
export type Infer<Of> = Of extends Type<infer T> ? T : never;

export type Members = Readonly<Record<string, Type<unknown>>>;

type OptionalNames<M> = { [N in keyof M]: undefined extends Infer<M[N]> ? N : never }[keyof M];
type Flat<T> = { [N in keyof T]: T[N] } & {};

export type ObjectOf<M extends Members> = Flat<
  { -readonly [N in Exclude<keyof M, OptionalNames<M>>]: Infer<M[N]> } & {
    -readonly [N in OptionalNames<M>]?: Infer<M[N]>;
  }
>;

/** A way to take a record that need not be JSON. */
export class Format<T> {
  declare readonly record: T;

  constructor(readonly name: "text" | "bytes" | "unread") {}
}

const MAX_QUOTE = 60;

export function expected(what: string, value: unknown): Mismatch {
  if (value === undefined) return new Mismatch(`expected ${what}, but it is missing`);
  const found = typeof value === "object" || typeof value === "string" ? toJson(value) : value;
  const text = (found as string | number).toString();
  const quote = text.length > MAX_QUOTE ? `${text.slice(0, MAX_QUOTE)}…` : text;
  return new Mismatch(`expected ${what}, found ${quote}`);
}

/** Plain JavaScript has no compiler to find a forgotten type. */
export function requireType<T>(type: Type<T>, owner: string): Type<T> {
  if (typeof (type as Partial<Type<T>> | undefined)?.parse === "function") return type;
  throw new TypeError(`${owner} needs a type, such as t.string or t.json()`);
}

export class ObjectType<T> implements Type<T> {
  readonly names: readonly string[];
  readonly types: readonly Type<unknown>[];

  constructor(members: Members) {
    this.names = Object.keys(members);
    this.types = this.names.map((name) => requireType(members[name]!, `\`${name}\``));
  }

  parse(value: unknown): T {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      throw expected("an object", value);
    }
    const { names, types } = this;
    let object = value as Record<string, unknown>;
    let index = 0;
    try {
      for (; index < names.length; index++) {
        const member = object[names[index]!];
        // An absent `constructor` is inherited.
        const parsed = types[index]!.parse(typeof member === "function" ? undefined : member);
        if (parsed === member) continue;
        if (object === value) object = { ...object };
        object[names[index]!] = parsed;
      }
    } catch (error) {
      throw Mismatch.within(names[index]!, error);
    }
    return object as T;
  }
}

export class ArrayType<T> implements Type<T[]> {
  constructor(readonly item: Type<T>) {}

  parse(value: unknown): T[] {
    if (!Array.isArray(value)) throw expected("an array", value);
    const items: T[] = [];
    try {
      for (let index = 0; index < value.length; index++) items.push(this.item.parse(value[index]));
    } catch (error) {
      throw Mismatch.within(String(items.length), error);
    }
    return items;
  }
}

export class OptionalType<T> implements Type<T | undefined> {
  constructor(readonly present: Type<T>) {}

  parse(value: unknown): T | undefined {
    return value === undefined || value === null ? undefined : this.present.parse(value);
  }
}
