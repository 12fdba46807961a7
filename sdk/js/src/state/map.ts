/** One map per key. */

import * as host from "rillgate:operator/state@1.0.0";
import { BlobReader, packTexts } from "../blobs.js";
import type { Buffer, Call } from "../call.js";
import { parseJson, toJson } from "../json.js";
import { requireType, type Type } from "../type.js";
import { refuseUndefined, type Stored } from "./stored.js";

/**
 * A map that may be larger than memory. Two names are the same if their JSON is. After changing an
 * object that `get` returned, `set` it.
 *
 * Iterating yields `[name, value]` in no promised order. An entry that is set or deleted meanwhile
 * may or may not be seen.
 */
export interface MapState<K, V> extends Iterable<[K, V]> {
  get(name: K): V | undefined;
  has(name: K): boolean;
  set(name: K, value: V): void;
  /** Sets what `change` makes of an entry's value, and returns that. */
  update(name: K, change: (value: V | undefined) => V): V;
  delete(name: K): void;
  clear(): void;
}

/** So many entries are kept at most before all are handed to the host and forgotten. */
const MAX_ENTRIES = 16_384;

/** Entries by the JSON of their names. One that is `undefined` is known to be absent. */
type Entries<V> = Map<string, V | undefined>;

export class Maps<K, V> implements MapState<K, V>, Buffer {
  /** By key, the entries that this call has read or changed. */
  private readonly known = new Map<number, Entries<V>>();
  private knownCount = 0;
  /** The maps to clear before `changed` is applied. */
  private readonly cleared = new Set<number>();
  private readonly changed = new Map<number, Entries<V>>();

  constructor(
    protected readonly call: Call,
    private readonly names: Type<K>,
    private readonly stored: Stored<V>,
  ) {
    requireType(names, `a name in \`${stored.description.name}\``);
  }

  get(name: K): V | undefined {
    const key = this.keyToRead();
    const text = toJson(name);
    const known = this.known.get(key);
    if (known?.has(text)) return known.get(text);
    if (this.cleared.has(key)) return undefined;
    const lookup = host.getEntries(this.stored.index, Uint32Array.of(key), packTexts([text]));
    const value = lookup.found[0]
      ? this.stored.decode(new BlobReader(lookup.values).text(0))
      : undefined;
    this.remember(key, text, value);
    return value;
  }

  has(name: K): boolean {
    return this.get(name) !== undefined;
  }

  set(name: K, value: V): void {
    if (value === undefined) refuseUndefined();
    this.change(name, value);
  }

  update(name: K, change: (value: V | undefined) => V): V {
    const value = change(this.get(name));
    this.set(name, value);
    return value;
  }

  delete(name: K): void {
    this.change(name, undefined);
  }

  clear(): void {
    const key = this.keyToWrite();
    this.known.delete(key);
    this.changed.delete(key);
    this.cleared.add(key);
  }

  *[Symbol.iterator](): Generator<[K, V]> {
    const key = this.keyToRead();
    if (this.changed.has(key) || this.cleared.has(key)) this.flush();
    for (const { names, values } of this.stored.pages(key)) {
      for (let at = 0; at < values.ends.length; at++) {
        yield [this.names.parse(parseJson(names.text(at))), this.stored.decode(values.text(at))];
      }
    }
  }

  flush(): void {
    const { index } = this.stored;
    const removed = { keys: [] as number[], names: [] as string[] };
    const written = { keys: [] as number[], names: [] as string[] };
    const texts: string[] = [];
    this.changed.forEach((entries, key) => {
      entries.forEach((value, name) => {
        const request = value === undefined ? removed : written;
        request.keys.push(key);
        request.names.push(name);
        if (value !== undefined) texts.push(this.stored.encode(value));
      });
    });
    if (this.cleared.size > 0) host.clear(index, new Uint32Array(this.cleared));
    if (removed.keys.length > 0) {
      host.removeEntries(index, new Uint32Array(removed.keys), packTexts(removed.names));
    }
    if (written.keys.length > 0) {
      const keys = new Uint32Array(written.keys);
      host.putEntries(index, keys, packTexts(written.names), packTexts(texts));
    }
    this.cleared.clear();
    this.changed.clear();
  }

  reset(): void {
    this.known.clear();
    this.knownCount = 0;
    this.cleared.clear();
    this.changed.clear();
  }

  protected keyToRead(): number {
    return this.call.keyIndex();
  }

  protected keyToWrite(): number {
    return this.call.keyIndex();
  }

  private change(name: K, value: V | undefined): void {
    const key = this.keyToWrite();
    const text = toJson(this.names.parse(name));
    this.remember(key, text, value);
    entriesOf(this.changed, key).set(text, value);
  }

  private remember(key: number, name: string, value: V | undefined): void {
    if (this.knownCount >= MAX_ENTRIES) {
      this.flush();
      this.reset();
    }
    const known = entriesOf(this.known, key);
    if (!known.has(name)) this.knownCount++;
    known.set(name, value);
  }
}

function entriesOf<V>(byKey: Map<number, Entries<V>>, key: number): Entries<V> {
  let entries = byKey.get(key);
  if (entries === undefined) byKey.set(key, (entries = new Map<string, V | undefined>()));
  return entries;
}
