/** The component's export. The build's entry module calls this; operators do not. */

import type * as wit from "rillgate:operator/handler@1.0.0";
import { explain, SettingError, type Origins } from "./errors.js";
import { Instance } from "./instance.js";
import type { Operator } from "./setup.js";

/** The bindings turn an exception with a `payload` into the error of a `result`. */
class HostError extends Error {
  constructor(readonly payload: wit.SetupError | wit.Failure) {
    super(payload.message);
  }
}

export function createHandler(operator: Operator, origins: () => Origins): typeof wit {
  if (typeof operator !== "function") {
    throw new TypeError("the main module must `export default operator((setup) => { ... })`");
  }
  let instance: Instance;

  function attempt<T>(call: () => T): T {
    instance.failedRow = undefined;
    try {
      return call();
    } catch (error) {
      const message = explain(error, origins());
      const row = instance.failedRow;
      throw new HostError(row === undefined ? { message } : { message, row });
    }
  }

  return {
    open(setup) {
      try {
        instance = new Instance(operator, setup);
        return instance.description;
      } catch (error) {
        throw new HostError(
          error instanceof SettingError
            ? { message: error.message, setting: error.setting }
            : { message: explain(error, origins()), setting: [] },
        );
      }
    },
    process: (batch) => attempt(() => instance.process(batch)),
    fire: (timers) => attempt(() => instance.fire(timers)),
    migrate: (state, from, values) => attempt(() => instance.migrate(state, from, values)),
  };
}
