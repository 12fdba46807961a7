/** Records from the fields that the host has extracted. */

import type { Fields } from "rillgate:operator/handler@1.0.0";
import { TextReader } from "./blobs.js";
import { Mismatch } from "./errors.js";
import { parseJson } from "./json.js";
import type { ObjectType } from "./type.js";

// The kinds of `handler.fields`.
const NULL = 1;
const BOOLEAN = 2;
const INTEGER = 3;
const FLOAT = 4;
const STRING = 5;
const JSON_TEXT = 6;

const WORD = 2 ** 32;
/** An integer is safe if its high word is nearer to 0 than this. */
const SAFE_HIGH_WORD = 2 ** 21 - 1;

/** One function reads a whole row, as calls are dear in an interpreter. */
export function fieldReader<T>(type: ObjectType<T>, fields: Fields): (row: number) => T {
  const { names, types } = type;
  const count = names.length;
  const { kinds, cells } = fields;
  const words = new Int32Array(cells.buffer, cells.byteOffset, cells.length * 2);
  const floats = new Float64Array(cells.buffer, cells.byteOffset, cells.length);
  const text = new TextReader(fields.text);

  return (row) => {
    const record: Record<string, unknown> = {};
    let field = 0;
    try {
      for (let cell = row * count; field < count; field++, cell++) {
        const kind = kinds[cell];
        const low = words[2 * cell]! >>> 0;
        const high = words[2 * cell + 1]!;
        let value: unknown;
        if (kind === INTEGER) {
          if (high === 0) value = low;
          else if (high < SAFE_HIGH_WORD && high > -SAFE_HIGH_WORD) value = high * WORD + low;
          else value = narrow(BigInt.asIntN(64, cells[cell]!));
        } else if (kind === STRING) value = text.range(high, high + low);
        else if (kind === FLOAT) value = floats[cell];
        else if (kind === BOOLEAN) value = low === 1;
        else if (kind === NULL) value = null;
        else if (kind === JSON_TEXT) value = parseJson(text.range(high, high + low));
        record[names[field]!] = types[field]!.parse(value);
      }
    } catch (error) {
      throw Mismatch.within(names[field]!, error);
    }
    return record as T;
  };
}

function narrow(integer: bigint): number | bigint {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}
