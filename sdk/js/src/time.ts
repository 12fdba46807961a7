/** The host's 64-bit times as numbers. Its least and greatest are the infinities. */

const LEAST = -(2n ** 63n);
const GREATEST = 2n ** 63n - 1n;

export const NO_TIME = -Infinity;

export function fromHostTime(time: bigint): number {
  return time === LEAST ? NO_TIME : time === GREATEST ? Infinity : Number(time);
}

export function toHostTime(time: number): bigint {
  if (Number.isSafeInteger(time) || time === Infinity) {
    return time === Infinity ? GREATEST : BigInt(time);
  }
  throw new RangeError(`a time is a whole number of milliseconds, not ${String(time)}`);
}
