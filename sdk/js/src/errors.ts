/** Exceptions, and how they are told to the host. */

/** Refuses a setting. The host points at its line of the job file. */
export class SettingError extends Error {
  /** The setting's path within `config`. */
  readonly setting: string[];

  constructor(setting: string | readonly string[], message: string) {
    super(message);
    this.setting = typeof setting === "string" ? [setting] : [...setting];
  }
}

/** Data that does not fit its type. No line of code is to blame. */
export class Mismatch extends Error {
  constructor(
    readonly reason: string,
    readonly path: string[] = [],
  ) {
    super(path.length > 0 ? `\`${path.join(".")}\`: ${reason}` : reason);
  }

  /** Any exception of a type, placed in the member or item `step`. */
  static within(step: string, error: unknown): Mismatch {
    return error instanceof Mismatch
      ? new Mismatch(error.reason, [step, ...error.path])
      : new Mismatch(messageOf(error), [step]);
  }
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.name === "Error" ? error.message : `${error.name}: ${error.message}`;
}

/** For each line of the bundle, the author's `file:line`, or "" if it is the SDK's. */
export type Origins = readonly string[];

const FRAME = /operator\.bundle\.js:(\d+):\d+$/gm;
const MAX_FRAMES = 8;

/** The message, and the lines of the author's code that led to it, innermost first. */
export function explain(error: unknown, origins: Origins): string {
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  const places = Array.from(stack.matchAll(FRAME), (frame) => origins[Number(frame[1]) - 1]);
  const known = places.filter(Boolean).slice(0, MAX_FRAMES);
  return known.length > 0 ? `${messageOf(error)} (at ${known.join(", from ")})` : messageOf(error);
}
