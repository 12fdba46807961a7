/** Reads a node's `config` table. */

import { Mismatch, SettingError } from "./errors.js";
import { ArrayType, ObjectType, OptionalType, type Type } from "./type.js";

export function readConfig<T>(type: Type<T>, table: unknown): T {
  try {
    refuseUnknown(type, table, []);
    return type.parse(table);
  } catch (error) {
    throw error instanceof Mismatch ? new SettingError(error.path, error.message) : error;
  }
}

function refuseUnknown(type: Type<unknown>, value: unknown, path: string[]): void {
  if (typeof value !== "object" || value === null) return;
  if (type instanceof OptionalType) {
    refuseUnknown(type.present, value, path);
  } else if (type instanceof ArrayType && Array.isArray(value)) {
    value.forEach((item, index) => refuseUnknown(type.item, item, [...path, String(index)]));
  } else if (type instanceof ObjectType && !Array.isArray(value)) {
    for (const [name, member] of Object.entries(value)) {
      const memberType = type.types[type.names.indexOf(name)];
      if (memberType === undefined) throw unknownSetting(name, type.names, path);
      refuseUnknown(memberType, member, [...path, name]);
    }
  }
}

function unknownSetting(name: string, known: readonly string[], path: string[]): SettingError {
  const advice =
    known.length > 0
      ? `expected ${known.map((other) => `\`${other}\``).join(", ")}`
      : "this operator takes no settings";
  return new SettingError([...path, name], `unknown setting \`${name}\`; ${advice}`);
}
