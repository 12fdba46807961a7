/** Records out. */

import * as host from "rillgate:operator/output@1.0.0";
import { FLUSH_LENGTH, packBlobs, packTexts } from "./blobs.js";
import type { Buffer, Call } from "./call.js";
import { toJson } from "./json.js";
import { toHostTime } from "./time.js";

/** Where records go. They have the time of the record or timer at hand, unless one is given. */
export interface Output<T = unknown> {
  /** Emits a record as JSON. */
  emit(record: T, time?: number): void;
  /** Emits this very text or these very bytes. */
  emitRaw(record: string | Uint8Array, time?: number): void;
  /** Passes the whole record at hand on, without copying it. */
  forward(): void;
}

/** Holds either new records or forwarded rows, so that their order is kept. */
export class OutputBuffer implements Output, Buffer {
  private records: (string | Uint8Array)[] = [];
  private times: bigint[] = [];
  private length = 0;
  private hasBytes = false;
  private forwarded: number[] = [];

  constructor(
    private readonly call: Call,
    private readonly index: number,
  ) {}

  emit(record: unknown, time?: number): void {
    this.add(toJson(record), time);
  }

  emitRaw(record: string | Uint8Array, time?: number): void {
    if (typeof record === "string") return this.add(record, time);
    if (!(record instanceof Uint8Array)) throw new TypeError("expected a string or a Uint8Array");
    this.add(record.slice(), time);
  }

  forward(): void {
    if (this.call.rows().source === "timers") throw new Error("a timer has no record to forward");
    if (this.records.length > 0) this.flush();
    this.forwarded.push(this.call.row);
  }

  flush(): void {
    const { index, records, forwarded } = this;
    if (forwarded.length > 0) host.forward(index, new Uint32Array(forwarded));
    if (records.length > 0) {
      const values = this.hasBytes ? packBlobs(records) : packTexts(records as string[]);
      host.emit(index, values, new BigInt64Array(this.times));
    }
    this.reset();
  }

  reset(): void {
    this.records = [];
    this.times = [];
    this.forwarded = [];
    this.length = 0;
    this.hasBytes = false;
  }

  private add(record: string | Uint8Array, time: number | undefined): void {
    const ownTime = this.call.time();
    if (this.forwarded.length > 0 || this.length >= FLUSH_LENGTH) this.flush();
    this.times.push(time === undefined ? ownTime : toHostTime(time));
    this.records.push(record);
    this.length += record.length + 1;
    if (typeof record !== "string") this.hasBytes = true;
  }
}
