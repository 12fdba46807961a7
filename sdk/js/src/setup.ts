/** What an operator declares when it opens. */

import type * as wit from "rillgate:operator/handler@1.0.0";
import type { Buffer, Call } from "./call.js";
import { readConfig } from "./config.js";
import { log, type Context, type Level, type Timer } from "./context.js";
import { DeclaredInput, type Input, type InputOptions } from "./input.js";
import { parseJson } from "./json.js";
import { OutputBuffer, type Output } from "./output.js";
import { Broadcast } from "./state/broadcast.js";
import { Lists, type ListState } from "./state/list.js";
import { Maps, type MapState } from "./state/map.js";
import { Stored, type StateOptions } from "./state/stored.js";
import { Values, type ValueState } from "./state/value.js";
import { ObjectType, requireType, type Format, type Type } from "./type.js";

/** Runs once per instance. The same configuration must always lead to the same declarations. */
export type Operator = (setup: Setup) => void;

/** Makes an operator, to be the default export of the package's `main` module. */
export function operator(open: Operator): Operator {
  return open;
}

type Options<T> = StateOptions<NoInfer<T>>;

export interface Setup {
  /** The node's name in the job. */
  readonly node: string;
  /** Reads the node's `config` table. A `t.object` refuses settings that it does not name. */
  config<T>(type: Type<T>): T;
  /** Declares an input. A job's plain `input` feeds the first. */
  input<T>(type: Type<T> | Format<T>, options?: InputOptions): Input<T>;
  /** Declares a side output, which a job reads as `node.name`. */
  output<T = unknown>(name: string): Output<T>;
  /** Names the function that gets each timer that is due. */
  onTimer(handle: (timer: Timer, cx: Context) => void): void;
  /** Declares one value per key. */
  valueState<T>(name: string, type: Type<T>, options?: Options<T>): ValueState<T>;
  /** Declares one list per key. */
  listState<T>(name: string, items: Type<T>, options?: Options<T>): ListState<T>;
  /** Declares one map per key. */
  mapState<K, V>(
    name: string,
    names: Type<K>,
    values: Type<V>,
    options?: Options<V>,
  ): MapState<K, V>;
  /** Declares one map for all keys, which only the records of a broadcast input may write. */
  broadcastState<K, V>(
    name: string,
    names: Type<K>,
    values: Type<V>,
    options?: Options<V>,
  ): MapState<K, V>;
  /** Writes to the job's log. */
  log(level: Level, message: string): void;
}

export class Declarations implements Setup {
  readonly node: string;
  readonly inputs: DeclaredInput<unknown>[] = [];
  readonly states: Stored<unknown>[] = [];
  readonly buffers: Buffer[] = [];
  handleTimer: ((timer: Timer, cx: Context) => unknown) | undefined = undefined;
  private readonly outputs: Map<string, Output>;
  private isConfigRead = false;
  private isClosed = false;

  constructor(
    private readonly given: wit.Setup,
    private readonly call: Call,
    main: Output,
  ) {
    this.node = given.node;
    this.outputs = new Map([["main", main]]);
  }

  config<T>(type: Type<T>): T {
    this.isConfigRead = true;
    return readConfig(requireType(type, "`config`"), parseJson(this.given.config));
  }

  input<T>(type: Type<T> | Format<T>, options: InputOptions = {}): Input<T> {
    const name = options.name ?? "input";
    this.admit("input", name, this.inputs);
    const isFirst = this.inputs.length === 0;
    const wiring = this.given.inputs.find((wired) => (wired.name ? wired.name === name : isFirst));
    const input = new DeclaredInput(type, { ...options, name }, wiring);
    this.inputs.push(input as DeclaredInput<unknown>);
    return input;
  }

  output<T>(name: string): Output<T> {
    const known = this.outputs.get(name);
    if (known) return known;
    this.admit("output", name, []);
    const output = this.buffer(new OutputBuffer(this.call, this.outputs.size));
    this.outputs.set(name, output);
    return output;
  }

  onTimer(handle: (timer: Timer, cx: Context) => void): void {
    if (this.handleTimer) throw new Error("an operator has one `onTimer`, for all its timers");
    this.handleTimer = handle;
  }

  valueState<T>(name: string, type: Type<T>, options?: Options<T>): ValueState<T> {
    return this.buffer(new Values(this.call, this.state(name, "value", type, options)));
  }

  listState<T>(name: string, items: Type<T>, options?: Options<T>): ListState<T> {
    return this.buffer(new Lists(this.call, this.state(name, "list", items, options)));
  }

  mapState<K, V>(
    name: string,
    names: Type<K>,
    values: Type<V>,
    options?: Options<V>,
  ): MapState<K, V> {
    return this.buffer(new Maps(this.call, names, this.state(name, "map", values, options)));
  }

  broadcastState<K, V>(
    name: string,
    names: Type<K>,
    values: Type<V>,
    options?: Options<V>,
  ): MapState<K, V> {
    const stored = this.state(name, "broadcast", values, options);
    return this.buffer(new Broadcast(this.call, names, stored));
  }

  log(level: Level, message: string): void {
    log(level, message);
  }

  /** Checks the declarations, and admits no more. */
  close(): wit.Description {
    this.isClosed = true;
    if (!this.isConfigRead) this.config(new ObjectType({}));
    if (this.inputs.length === 0) throw new Error("the operator must call `setup.input`");
    const unhandled = this.inputs.find((input) => typeof input.handle !== "function");
    if (unhandled)
      throw new Error(`the input \`${unhandled.description.name}\` needs \`onRecord\``);
    return {
      inputs: this.inputs.map((input) => input.description),
      outputs: [...this.outputs.keys()],
      states: this.states.map((state) => state.description),
    };
  }

  private admit(what: string, name: string, others: { description: { name: string } }[]): void {
    if (typeof name !== "string") throw new TypeError(`the name of each ${what} must be a string`);
    if (this.isClosed) throw new Error(`declare the ${what} \`${name}\` before any record comes`);
    if (others.some((other) => other.description.name === name)) {
      throw new Error(`the ${what} \`${name}\` is declared twice`);
    }
  }

  private state<T>(
    name: string,
    kind: wit.StateKind,
    type: Type<T>,
    options?: Options<T>,
  ): Stored<T> {
    this.admit("state", name, this.states);
    const stored = new Stored(this.states.length, name, kind, type, options ?? {});
    this.states.push(stored);
    return stored;
  }

  private buffer<B extends Buffer>(buffer: B): B {
    this.buffers.push(buffer);
    return buffer;
  }
}
