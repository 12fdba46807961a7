/** Rillgate operators in TypeScript and JavaScript. */

/// <reference path="../bindings/wit.d.ts" />

export type { Clock, Context, Level, Timer } from "./context.js";
export { SettingError } from "./errors.js";
export type { Input, InputOptions } from "./input.js";
export type { Output } from "./output.js";
export { operator, type Operator, type Setup } from "./setup.js";
export type { ListState } from "./state/list.js";
export type { MapState } from "./state/map.js";
export type { StateOptions } from "./state/stored.js";
export type { ValueState } from "./state/value.js";
export type { Infer, Type } from "./type.js";
export * as t from "./types.js";
