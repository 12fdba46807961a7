/** Records in. */

import type { Batch, InputDescription, Wiring } from "rillgate:operator/handler@1.0.0";
import { BlobReader, copyBlob } from "./blobs.js";
import type { Context } from "./context.js";
import { fieldReader } from "./fields.js";
import { parseJson } from "./json.js";
import { Format, ObjectType, requireType, type Type } from "./type.js";

export interface InputOptions {
  /** Its name in the job's `inputs` table. The default is `input`. */
  name?: string;
  /** Results do not depend on the order of a key's records, so a file may be read in parallel. */
  anyOrder?: boolean;
  /** Accepts a job that gives no `key`. All records then share one. */
  keyOptional?: boolean;
}

/** A declared input, and how the job connects it. */
export interface Input<T> {
  /** The fields of its `key`, if it has one. */
  readonly keyFields: readonly string[] | undefined;
  /** Whether all its records have an event time. */
  readonly isTimed: boolean;
  readonly isBroadcast: boolean;
  /** Names the function that gets each record. An exception fails that record alone. */
  onRecord(handle: (record: T, cx: Context) => void): void;
}

export class DeclaredInput<T> implements Input<T> {
  readonly keyFields: readonly string[] | undefined;
  readonly isTimed: boolean;
  readonly isBroadcast: boolean;
  readonly description: InputDescription;
  handle: ((record: T, cx: Context) => unknown) | undefined = undefined;

  constructor(
    private readonly type: Type<T> | Format<T>,
    { name, anyOrder = false, keyOptional = false }: InputOptions & { name: string },
    wiring: Wiring | undefined,
  ) {
    if (!(type instanceof Format)) requireType(type, `the input \`${name}\``);
    this.keyFields = wiring?.key;
    this.isTimed = wiring?.timed ?? false;
    this.isBroadcast = wiring?.broadcast ?? false;
    const fields = type instanceof ObjectType ? [...type.names] : [];
    const wholeRecords =
      type instanceof Format ? type.name !== "unread" : !(type instanceof ObjectType);
    this.description = { name, fields, wholeRecords, anyOrder, keyOptional };
  }

  onRecord(handle: (record: T, cx: Context) => void): void {
    if (this.handle) throw new Error(`the input \`${this.description.name}\` has two \`onRecord\``);
    this.handle = handle;
  }

  /** A function from a row of the batch to its record. */
  reader({ fields, values }: Batch): (row: number) => T {
    const { type } = this;
    if (type instanceof ObjectType) return fieldReader(type as ObjectType<T>, fields);
    if (!(type instanceof Format)) {
      const records = new BlobReader(values);
      return (row) => type.parse(parseJson(records.text(row)));
    }
    if (type.name === "unread") return () => undefined as T;
    if (type.name === "bytes") return (row) => copyBlob(values, row) as T;
    const records = new BlobReader(values);
    return (row) => records.text(row) as T;
  }
}
