/** An open operator: turns each call of the host into one call per record or timer. */

import type * as wit from "rillgate:operator/handler@1.0.0";
import { BlobReader, packTexts } from "./blobs.js";
import { Call, indices, type Buffer, type Rows } from "./call.js";
import { CallContext, type Context, type Timer } from "./context.js";
import { Declarations, type Operator } from "./setup.js";
import { fromHostTime } from "./time.js";

export class Instance {
  readonly description: wit.Description;
  /** The row to blame for the latest exception, if one is. */
  failedRow: number | undefined = undefined;
  private readonly call = new Call();
  private readonly cx = new CallContext(this.call);
  private readonly declared: Declarations;
  private readonly buffers: Buffer[];

  constructor(open: Operator, given: wit.Setup) {
    this.declared = new Declarations(given, this.call, this.cx.main);
    refusePromise((open as (setup: Declarations) => unknown)(this.declared));
    this.description = this.declared.close();
    this.buffers = [...this.declared.buffers, this.cx];
  }

  process(batch: wit.Batch): void {
    const input = this.declared.inputs[batch.input]!;
    const source = input.isBroadcast ? "broadcast" : "records";
    this.run({ ...batch, source }, input.reader(batch), input.handle!);
  }

  fire(timers: wit.DueTimers): void {
    const { clock, times } = timers;
    const read = (row: number): Timer => ({ clock, time: fromHostTime(times[row]!) });
    const rows: Rows = { ...timers, source: "timers", rowKeys: indices(times.length) };
    this.run(rows, read, this.declared.handleTimer ?? refuseTimer);
  }

  migrate(state: number, fromVersion: number, values: wit.Blobs): wit.Blobs {
    const migrate = this.declared.states[state]!.migration(fromVersion);
    const old = new BlobReader(values);
    const texts: string[] = [];
    try {
      while (texts.length < old.ends.length) texts.push(migrate(old.text(texts.length)));
    } catch (error) {
      this.failedRow = texts.length;
      throw error;
    }
    return packTexts(texts);
  }

  /** Hands over what a successful call has buffered. Either way, nothing stays for the next. */
  private run<T>(
    rows: Rows,
    read: (row: number) => T,
    handle: (item: T, cx: Context) => unknown,
  ): void {
    const { call, cx } = this;
    const count = rows.times.length;
    let row = 0;
    call.begin(rows);
    try {
      for (; row < count; row++) {
        call.row = row;
        const result = handle(read(row), cx);
        if (result !== undefined) refusePromise(result);
      }
      for (const buffer of this.buffers) buffer.flush();
    } catch (error) {
      if (row < count) this.failedRow = row;
      throw error;
    } finally {
      for (const buffer of this.buffers) buffer.reset();
      call.end();
    }
  }
}

/** What follows an `await` would run under another record's key, and its exceptions be lost. */
function refusePromise(result: unknown): void {
  if (!(result instanceof Promise)) return;
  result.catch(() => undefined);
  throw new Error("an operator's functions cannot be async or return a promise");
}

function refuseTimer(): never {
  throw new Error("a timer is due, but the operator has no `setup.onTimer`");
}
