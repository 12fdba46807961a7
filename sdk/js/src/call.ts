/** The host's running call, and the record or timer at hand. */

import type { Blobs } from "rillgate:operator/types@1.0.0";
import { BlobReader } from "./blobs.js";

/** Changes that are held back, so that the host gets them in few calls. */
export interface Buffer {
  flush(): void;
  /** Forgets all of this call. */
  reset(): void;
}

/** Timers are rows too, each with a key of its own. */
export interface Rows {
  source: "records" | "broadcast" | "timers";
  keys: Blobs;
  rowKeys: Uint32Array;
  times: BigInt64Array;
  watermark: bigint;
  now: bigint;
}

const NO_KEYS = new Uint32Array();

export class Call {
  row = 0;
  private current: Rows | undefined = undefined;
  private rowKeys: Uint32Array = NO_KEYS;
  private keys: BlobReader | undefined = undefined;

  begin(rows: Rows): void {
    this.current = rows;
    this.rowKeys = rows.rowKeys;
  }

  end(): void {
    this.current = this.keys = undefined;
    this.rowKeys = NO_KEYS;
  }

  rows(): Rows {
    if (this.current !== undefined) return this.current;
    throw new Error("no record or timer is at hand; do this within `onRecord` or `onTimer`");
  }

  keyIndex(): number {
    const index = this.rowKeys[this.row];
    if (index !== undefined) return index;
    this.rows();
    throw new Error("keyed state and timers need a key, but this record's input has no `key`");
  }

  keyJson(): string {
    return (this.keys ??= new BlobReader(this.rows().keys)).text(this.keyIndex());
  }

  time(): bigint {
    return this.rows().times[this.row]!;
  }
}

/** 0, 1, 2 and so on. */
export function indices(count: number): Uint32Array {
  const all = new Uint32Array(count);
  for (let index = 0; index < count; index++) all[index] = index;
  return all;
}
