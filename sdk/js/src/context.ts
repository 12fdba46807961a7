/** The record or timer at hand, and all that an operator can do about it. */

import * as telemetry from "rillgate:operator/telemetry@1.0.0";
import type { Call } from "./call.js";
import { parseJson } from "./json.js";
import { OutputBuffer, type Output } from "./output.js";
import { fromHostTime, NO_TIME, toHostTime } from "./time.js";
import { TimerBuffer } from "./timers.js";

/** The records' own time, which advances with the watermark, or the wall clock. */
export type Clock = "event" | "processing";

export type Level = "debug" | "info" | "warn" | "error";

/** A timer that is due. */
export interface Timer {
  readonly clock: Clock;
  readonly time: number;
}

/** The record or timer at hand, and the main output. Times are epoch milliseconds. */
export interface Context extends Output {
  /** The key. One of several fields is an array. */
  readonly key: unknown;
  /** The key as canonical JSON. */
  readonly keyJson: string;
  /** The record's event time, or the timer's time. Throws for a record that has none. */
  readonly time: number;
  /** Starts at `-Infinity`, and is `Infinity` at the end of the input. */
  readonly watermark: number;
  /** The wall clock, as the host read it for this batch. */
  readonly now: number;
  /** Asks for a call of `onTimer` for this key. Setting the same timer twice sets one. */
  setTimer(clock: Clock, time: number): void;
  /** Deletes this key's timer at that time, if there is one. */
  deleteTimer(clock: Clock, time: number): void;
  /** Adds to one of the node's named counters. The default is 1. */
  count(name: string, amount?: number | bigint): void;
  /** Writes to the job's log. The host limits the rate. */
  log(level: Level, message: string): void;
}

const MAX_COUNT = 2n ** 64n - 1n;

export function log(level: Level, message: unknown): void {
  telemetry.log(level, String(message));
}

export class CallContext implements Context {
  readonly main: OutputBuffer;
  private readonly eventTimers = new TimerBuffer("event");
  private readonly processingTimers = new TimerBuffer("processing");
  private readonly counters = new Map<string, bigint>();

  constructor(private readonly call: Call) {
    this.main = new OutputBuffer(call, 0);
  }

  get key(): unknown {
    return parseJson(this.call.keyJson());
  }

  get keyJson(): string {
    return this.call.keyJson();
  }

  get time(): number {
    const time = fromHostTime(this.call.time());
    if (time !== NO_TIME) return time;
    throw new Error("the record has no event time; give its source a `time`");
  }

  get watermark(): number {
    return fromHostTime(this.call.rows().watermark);
  }

  get now(): number {
    return fromHostTime(this.call.rows().now);
  }

  emit(record: unknown, time?: number): void {
    this.main.emit(record, time);
  }

  emitRaw(record: string | Uint8Array, time?: number): void {
    this.main.emitRaw(record, time);
  }

  forward(): void {
    this.main.forward();
  }

  setTimer(clock: Clock, time: number): void {
    this.timers(clock).change(this.call.keyIndex(), toHostTime(time), true);
  }

  deleteTimer(clock: Clock, time: number): void {
    this.timers(clock).change(this.call.keyIndex(), toHostTime(time), false);
  }

  count(name: string, amount: number | bigint = 1n): void {
    if (amount < 0) throw new RangeError(`the counter \`${name}\` can only grow`);
    this.counters.set(name, (this.counters.get(name) ?? 0n) + BigInt(amount));
  }

  log(level: Level, message: string): void {
    log(level, message);
  }

  flush(): void {
    this.main.flush();
    this.eventTimers.flush();
    this.processingTimers.flush();
    this.counters.forEach((sum, name) => telemetry.count(name, sum < MAX_COUNT ? sum : MAX_COUNT));
  }

  reset(): void {
    this.main.reset();
    this.eventTimers.reset();
    this.processingTimers.reset();
    this.counters.clear();
  }

  private timers(clock: string): TimerBuffer {
    if (clock === "event") return this.eventTimers;
    if (clock === "processing") return this.processingTimers;
    throw new TypeError(`a clock is "event" or "processing", not ${clock}`);
  }
}
