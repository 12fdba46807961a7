/** What all kinds of state share: the declaration, the stored form, and reading by pages. */

import type { StateDescription, StateKind } from "rillgate:operator/handler@1.0.0";
import * as host from "rillgate:operator/state@1.0.0";
import { BlobReader } from "../blobs.js";
import { messageOf } from "../errors.js";
import { parseJson, toJson } from "../json.js";
import { ObjectType, requireType, type Type } from "../type.js";
import { duration } from "../types.js";

export interface StateOptions<T> {
  /** A value, item or entry vanishes so long after it was written: `"1h"`, or milliseconds. */
  timeToLive?: string | number;
  /** Starts at 0. Raise it for any change but an added optional member. */
  version?: number;
  /** For each earlier version that may be restored, turns one of its JSON values into today's. */
  migrateFrom?: Readonly<Record<number, (old: unknown) => T>>;
}

/** A declared state. `T` is the type of its values, list items or map values. */
export class Stored<T> {
  readonly description: StateDescription;
  private readonly migrations: NonNullable<StateOptions<T>["migrateFrom"]>;

  constructor(
    readonly index: number,
    name: string,
    kind: StateKind,
    private readonly type: Type<T>,
    { timeToLive, version = 0, migrateFrom = {} }: StateOptions<T>,
  ) {
    requireType(type, `the state \`${name}\``);
    if (version !== version >>> 0) {
      throw new RangeError(`the version of \`${name}\` must be a whole number from 0`);
    }
    if (!Object.keys(migrateFrom).every((from) => Number(from) < version)) {
      throw new RangeError(`\`${name}\` can only migrate from versions below its own, ${version}`);
    }
    const fields = type instanceof ObjectType ? [...type.names] : [];
    this.description = { name, kind, encoding: "json", fields, version };
    if (timeToLive !== undefined) {
      const milliseconds = typeof timeToLive === "string" ? duration.parse(timeToLive) : timeToLive;
      if (!(milliseconds > 0)) throw new RangeError(`\`${name}\` needs a positive time to live`);
      this.description.timeToLiveMs = BigInt(Math.ceil(milliseconds));
    }
    this.migrations = migrateFrom;
  }

  decode(text: string): T {
    try {
      return this.type.parse(parseJson(text));
    } catch (error) {
      throw this.cannot("read", error);
    }
  }

  /** Checks the value, as one that cannot be read again would fail all later records of its key. */
  encode(value: T): string {
    try {
      return toJson(this.type.parse(value));
    } catch (error) {
      throw this.cannot("write", error);
    }
  }

  /** A function from a stored value of version `from` to one of today's. */
  migration(from: number): (text: string) => string {
    const { name, version } = this.description;
    const migrate = this.migrations[from];
    if (migrate) return (text) => this.encode(migrate(parseJson(text)));
    if (from !== version) {
      throw new Error(
        `the state \`${name}\` was stored at version ${from} and is now at ${version}; ` +
          `declare it with \`migrateFrom: { ${from}: (old) => ... }\``,
      );
    }
    return (text) => {
      this.decode(text);
      return text;
    };
  }

  *pages(key: number): Generator<{ names: BlobReader; values: BlobReader }> {
    let after: Uint8Array | undefined;
    do {
      const { names, values, next } = host.readPage(this.index, key, after);
      yield { names: new BlobReader(names), values: new BlobReader(values) };
      after = next;
    } while (after !== undefined);
  }

  private cannot(verb: string, cause: unknown): Error {
    const message = `cannot ${verb} the state \`${this.description.name}\`: ${messageOf(cause)}`;
    return new Error(message, { cause });
  }
}

/** `undefined` stands for what is absent, so it cannot be stored. */
export function refuseUndefined(): never {
  throw new TypeError("state cannot hold `undefined`; clear or delete it instead");
}
