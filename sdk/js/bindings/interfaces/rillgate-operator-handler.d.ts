/// <reference path="./rillgate-operator-types.d.ts" />
declare module 'rillgate:operator/handler@1.0.0' {
  /**
   * Reads the configuration and describes the operator. Only `log` may be called from here.
   *
   * @throws {SetupError} To return the error of the result, throw it, or an `Error` that has it as its `payload`.
   */
  export function open(setup: Setup): Description;
  /**
   * @throws {Failure} To return the error of the result, throw it, or an `Error` that has it as its `payload`.
   */
  export function process(batch: Batch): void;
  /**
   * @throws {Failure} To return the error of the result, throw it, or an `Error` that has it as its `payload`.
   */
  export function fire(timers: DueTimers): void;
  /**
   * Turns stored values, list items or map values of `from-version` into today's, one for one.
   * Called with today's version, it checks that they can be read. Only `log` may be called.
   *
   * @throws {Failure} To return the error of the result, throw it, or an `Error` that has it as its `payload`.
   */
  export function migrate(state: number, fromVersion: number, values: Blobs): Blobs;
  export type Blobs = import('rillgate:operator/types@1.0.0').Blobs;
  export type Clock = import('rillgate:operator/types@1.0.0').Clock;
  /**
   * How the job file connects one input.
   */
  export interface Wiring {
    /**
     * The name under `inputs`, or none for a plain `input`, which feeds the first declared one.
     */
    name?: string,
    /**
     * The key's fields, if the input is keyed.
     */
    key?: Array<string>,
    broadcast: boolean,
    /**
     * Whether each node that feeds it descends from a source with event time. A row may
     * still have none, if such a node also has inputs without.
     */
    timed: boolean,
  }
  export interface Setup {
    /**
     * The node's name in the job.
     */
    node: string,
    /**
     * The node's `config` table as a JSON object.
     */
    config: string,
    inputs: Array<Wiring>,
  }
  export interface SetupError {
    message: string,
    /**
     * The path of the guilty setting within `config`, so that the host can point at its line.
     * Empty if no one setting is to blame.
     */
    setting: Array<string>,
  }
  export interface InputDescription {
    name: string,
    /**
     * The fields that the operator reads, which the host extracts into `batch.fields`. A dot
     * steps into a nested object, and also matches a dot in a name. Of two matches in one
     * record, the later counts. A record that is no JSON object is then a failed record.
     */
    fields: Array<string>,
    /**
     * Whether `batch.values` is wanted.
     */
    wholeRecords: boolean,
    /**
     * The results do not depend on the order of a key's records, so one file may be read by
     * several subtasks at once.
     */
    anyOrder: boolean,
    /**
     * With keyed state and no `key` in the job, all records share the key `[]`. Otherwise such
     * a job is refused.
     */
    keyOptional: boolean,
  }
  /**
   * # Variants
   * 
   * ## `"value"`
   * 
   * One value per key.
   * ## `"list"`
   * 
   * One list per key.
   * ## `"map"`
   * 
   * One map per key.
   * ## `"broadcast"`
   * 
   * One map for all keys. Only a call for a broadcast input may write it.
   */
  export type StateKind = "value" | "list" | "map" | "broadcast";
  export interface StateDescription {
    /**
     * Stored state is found by this name.
     */
    name: string,
    /**
     * Stored state of another kind is refused.
     */
    kind: StateKind,
    /**
     * A value, item or entry vanishes this long after it was written, by the wall clock.
     */
    timeToLiveMs?: bigint,
    /**
     * `json` if values are JSON, which tools then show as such. Any other text names a private
     * layout. Stored state of another encoding is refused, unless `version` has grown.
     */
    encoding: string,
    /**
     * The members of a value that is a JSON object, if known. Stored state with a member that
     * is no longer here is refused, unless `version` has grown.
     */
    fields: Array<string>,
    /**
     * Stored values of a lower version pass through `migrate` before any other call.
     */
    version: number,
  }
  /**
   * The same setup must always give the same description.
   */
  export interface Description {
    inputs: Array<InputDescription>,
    /**
     * The first is the main output and the others are side outputs. Records sent to one named
     * `late` are counted as late. The name `errors` belongs to the host.
     */
    outputs: Array<string>,
    states: Array<StateDescription>,
  }
  /**
   * The declared fields of each row: field `f` of row `r` is at `r * field-count + f`.
   * 
   * | kind | the field is | its cell holds |
   * |---|---|---|
   * | 0 | absent | 0 |
   * | 1 | null | 0 |
   * | 2 | a boolean | 0 or 1 |
   * | 3 | an integer | the bits of an `s64` |
   * | 4 | a number with a fraction or an exponent | the bits of an `f64` |
   * | 5 | a string | a range of `text`: its UTF-8, unescaped |
   * | 6 | an object, an array, or a number too large for 3 or 4 | a range of `text`: its JSON |
   * 
   * A range has its start in the cell's high 32 bits and its length in the low 32.
   */
  export interface Fields {
    kinds: Uint8Array,
    cells: BigUint64Array,
    text: Uint8Array,
  }
  /**
   * Records of one input, in order. There are as many rows as `times`.
   */
  export interface Batch {
    /**
     * An index into `description.inputs`.
     */
    input: number,
    /**
     * The distinct keys, each as canonical JSON; a key of several fields is an array. Empty if
     * the input is not keyed.
     */
    keys: Blobs,
    /**
     * For each row, the index of its key. Empty if the input is not keyed.
     */
    rowKeys: Uint32Array,
    times: BigInt64Array,
    /**
     * The whole records, if wanted.
     */
    values: Blobs,
    fields: Fields,
    /**
     * No record with a time at or before this is expected any more.
     */
    watermark: bigint,
    /**
     * The wall clock.
     */
    now: bigint,
  }
  /**
   * Timers that are due, earliest first. Timer `i` belongs to key `i`: a call holds at most one
   * timer of a key, so what one timer sets or deletes is honoured before that key's next.
   */
  export interface DueTimers {
    clock: Clock,
    keys: Blobs,
    times: BigInt64Array,
    watermark: bigint,
    now: bigint,
  }
  /**
   * Undoes the call. The node's `on_error` decides what becomes of the guilty row or timer, and
   * the others are offered again.
   */
  export interface Failure {
    message: string,
    /**
     * The guilty row, timer or value. Without it, the host finds it by halving the batch.
     */
    row?: number,
  }
}
