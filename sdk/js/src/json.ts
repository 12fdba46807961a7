/** JSON that keeps integers exact: one that no `number` holds is a `bigint`. */

/** What the engine has and TypeScript's library lacks. */
const exact = JSON as unknown as {
  rawJSON(text: string): unknown;
  parse(text: string, reviver: typeof revive): unknown;
};

// A replacer would slow down every value, also those without a `bigint`.
Object.defineProperty(BigInt.prototype, "toJSON", {
  configurable: true,
  writable: true,
  value(this: bigint): unknown {
    return exact.rawJSON(this.toString());
  },
});

/** Every integer with fewer digits is safe. */
const LONG_DIGITS = /\d{16}/;
const INTEGER = /^-?\d+$/;

function revive(_name: string, value: unknown, { source = "" }: { source?: string }): unknown {
  const isRounded = typeof value === "number" && !Number.isSafeInteger(value);
  return isRounded && INTEGER.test(source) ? BigInt(source) : value;
}

export function parseJson(text: string): unknown {
  return LONG_DIGITS.test(text) ? exact.parse(text, revive) : JSON.parse(text);
}

export function toJson(value: unknown): string {
  const text = JSON.stringify(value) as string | undefined;
  if (text === undefined) throw new TypeError(`cannot write ${typeof value} as JSON`);
  return text;
}
