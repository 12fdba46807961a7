/// <reference path="./rillgate-operator-types.d.ts" />
declare module 'rillgate:operator/timers@1.0.0' {
  export function setTimers(clock: Clock, keys: Uint32Array, times: BigInt64Array): void;
  export function deleteTimers(clock: Clock, keys: Uint32Array, times: BigInt64Array): void;
  export type Clock = import('rillgate:operator/types@1.0.0').Clock;
}
