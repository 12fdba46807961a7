/** One map for all keys, the same in every subtask. */

import { Maps } from "./map.js";

/** The key that the host expects for state that has none. */
const NO_KEY = 0;

export class Broadcast<K, V> extends Maps<K, V> {
  /** Records often go through all entries, so these are read once per call. */
  private all: [K, V][] | undefined = undefined;

  override *[Symbol.iterator](): Generator<[K, V]> {
    yield* (this.all ??= [...super[Symbol.iterator]()]);
  }

  override reset(): void {
    super.reset();
    this.all = undefined;
  }

  protected override keyToRead(): number {
    this.call.rows();
    return NO_KEY;
  }

  protected override keyToWrite(): number {
    if (this.call.rows().source !== "broadcast") {
      throw new Error(
        "only the records of a broadcast input may write broadcast state; " +
          "give this input `broadcast = true`",
      );
    }
    this.all = undefined;
    return NO_KEY;
  }
}
