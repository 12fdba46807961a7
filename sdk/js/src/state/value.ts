/** One value per key. A call reads all its keys' values at once, and writes each once. */

import * as host from "rillgate:operator/state@1.0.0";
import { BlobReader, packTexts } from "../blobs.js";
import { indices, type Buffer, type Call } from "../call.js";
import { refuseUndefined, type Stored } from "./stored.js";

/** One value for the key at hand. After changing an object that `get` returned, `set` it. */
export interface ValueState<T> {
  get(): T | undefined;
  set(value: T): void;
  /** Sets what `change` makes of the value, and returns that. */
  update(change: (value: T | undefined) => T): T;
  /** Clears the value, and returns what it was. */
  take(): T | undefined;
  clear(): void;
}

// What is known of a key's value.
const UNREAD = 0;
const READ = 1;
const CHANGED = 2;

const NO_KEYS = new Uint8Array();

export class Values<T> implements ValueState<T>, Buffer {
  private values: (T | undefined)[] = [];
  private status = NO_KEYS;
  private lookup: { found: Uint8Array; values: BlobReader } | undefined = undefined;

  constructor(
    private readonly call: Call,
    private readonly stored: Stored<T>,
  ) {}

  get(): T | undefined {
    const key = this.call.keyIndex();
    return this.status[key] ? this.values[key] : this.load(key);
  }

  set(value: T): void {
    if (value === undefined) refuseUndefined();
    this.change(value);
  }

  update(change: (value: T | undefined) => T): T {
    const value = change(this.get());
    this.set(value);
    return value;
  }

  take(): T | undefined {
    const value = this.get();
    if (value !== undefined) this.change(undefined);
    return value;
  }

  clear(): void {
    this.change(undefined);
  }

  flush(): void {
    const { stored, status, values } = this;
    const cleared: number[] = [];
    const written: number[] = [];
    const texts: string[] = [];
    for (let key = 0, count = status.length; key < count; key++) {
      if (status[key] !== CHANGED) continue;
      const value = values[key];
      if (value === undefined) {
        cleared.push(key);
      } else {
        written.push(key);
        texts.push(stored.encode(value));
      }
    }
    if (cleared.length > 0) host.clear(stored.index, new Uint32Array(cleared));
    if (texts.length > 0) host.putValues(stored.index, new Uint32Array(written), packTexts(texts));
  }

  reset(): void {
    this.values = [];
    this.status = NO_KEYS;
    this.lookup = undefined;
  }

  private allocate(): void {
    const count = this.call.rows().keys.ends.length;
    this.status = new Uint8Array(count).fill(UNREAD);
    this.values = new Array<T | undefined>(count);
  }

  private change(value: T | undefined): void {
    const key = this.call.keyIndex();
    if (this.status === NO_KEYS) this.allocate();
    this.values[key] = value;
    this.status[key] = CHANGED;
  }

  private load(key: number): T | undefined {
    if (this.lookup === undefined) {
      if (this.status === NO_KEYS) this.allocate();
      const { found, values } = host.getValues(this.stored.index, indices(this.status.length));
      this.lookup = { found, values: new BlobReader(values) };
    }
    const { found, values } = this.lookup;
    const value = found[key] ? this.stored.decode(values.text(key)) : undefined;
    this.status[key] = READ;
    return (this.values[key] = value);
  }
}
