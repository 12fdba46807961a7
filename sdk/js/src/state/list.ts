/** One list per key. */

import * as host from "rillgate:operator/state@1.0.0";
import { FLUSH_LENGTH, packTexts } from "../blobs.js";
import type { Buffer, Call } from "../call.js";
import type { Stored } from "./stored.js";

/** One list for the key at hand, which may be larger than memory: it is read a page at a time. */
export interface ListState<T> extends Iterable<T> {
  push(item: T): void;
  clear(): void;
}

export class Lists<T> implements ListState<T>, Buffer {
  /** The lists to clear before anything is appended. */
  private readonly cleared = new Set<number>();
  private readonly appended = new Map<number, string[]>();
  private length = 0;

  constructor(
    private readonly call: Call,
    private readonly stored: Stored<T>,
  ) {}

  push(item: T): void {
    const key = this.call.keyIndex();
    const text = this.stored.encode(item);
    const items = this.appended.get(key);
    if (items === undefined) this.appended.set(key, [text]);
    else items.push(text);
    if ((this.length += text.length) >= FLUSH_LENGTH) this.flush();
  }

  clear(): void {
    const key = this.call.keyIndex();
    this.appended.delete(key);
    this.cleared.add(key);
  }

  *[Symbol.iterator](): Generator<T> {
    const key = this.call.keyIndex();
    if (this.appended.has(key) || this.cleared.has(key)) this.flush();
    for (const { values } of this.stored.pages(key)) {
      for (let at = 0; at < values.ends.length; at++) yield this.stored.decode(values.text(at));
    }
  }

  flush(): void {
    const { index } = this.stored;
    if (this.cleared.size > 0) host.clear(index, new Uint32Array(this.cleared));
    const keys: number[] = [];
    const texts: string[] = [];
    this.appended.forEach((items, key) => {
      for (let at = 0; at < items.length; at++) {
        keys.push(key);
        texts.push(items[at]!);
      }
    });
    if (keys.length > 0) host.appendItems(index, new Uint32Array(keys), packTexts(texts));
    this.reset();
  }

  reset(): void {
    this.cleared.clear();
    this.appended.clear();
    this.length = 0;
  }
}
