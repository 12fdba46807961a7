/** Timers, of which only the net change of a call reaches the host. */

import * as host from "rillgate:operator/timers@1.0.0";
import type { Clock } from "rillgate:operator/types@1.0.0";
import type { Buffer } from "./call.js";

/** The changes to one clock's timers. */
export class TimerBuffer implements Buffer {
  /** By key and time, whether the timer is to be set or deleted. */
  private readonly changes = new Map<number, Map<bigint, boolean>>();

  constructor(private readonly clock: Clock) {}

  change(key: number, time: bigint, isSet: boolean): void {
    let ofKey = this.changes.get(key);
    if (ofKey === undefined) this.changes.set(key, (ofKey = new Map<bigint, boolean>()));
    ofKey.set(time, isSet);
  }

  flush(): void {
    this.send(false, host.deleteTimers);
    this.send(true, host.setTimers);
  }

  reset(): void {
    this.changes.clear();
  }

  private send(wanted: boolean, request: typeof host.setTimers): void {
    const keys: number[] = [];
    const times: bigint[] = [];
    this.changes.forEach((ofKey, key) => {
      ofKey.forEach((isSet, time) => {
        if (isSet !== wanted) return;
        keys.push(key);
        times.push(time);
      });
    });
    if (keys.length > 0) request(this.clock, new Uint32Array(keys), new BigInt64Array(times));
  }
}
