/// <reference path="./rillgate-operator-types.d.ts" />
declare module 'rillgate:operator/output@1.0.0' {
  /**
   * Emits new records, each with its event time. A value is bytes, JSON by convention.
   */
  export function emit(output: number, values: Blobs, times: BigInt64Array): void;
  /**
   * Passes rows of the batch at hand on, whole and with their times, without copying them
   * through the operator's memory.
   */
  export function forward(output: number, rows: Uint32Array): void;
  export type Blobs = import('rillgate:operator/types@1.0.0').Blobs;
}
