/// <reference path="./interfaces/rillgate-operator-handler.d.ts" />
/// <reference path="./interfaces/rillgate-operator-output.d.ts" />
/// <reference path="./interfaces/rillgate-operator-state.d.ts" />
/// <reference path="./interfaces/rillgate-operator-telemetry.d.ts" />
/// <reference path="./interfaces/rillgate-operator-timers.d.ts" />
/// <reference path="./interfaces/rillgate-operator-types.d.ts" />
declare module 'rillgate:operator/operator@1.0.0' {
  export type * as RillgateOperatorOutput100 from 'rillgate:operator/output@1.0.0'; // import rillgate:operator/output@1.0.0
  export type * as RillgateOperatorState100 from 'rillgate:operator/state@1.0.0'; // import rillgate:operator/state@1.0.0
  export type * as RillgateOperatorTelemetry100 from 'rillgate:operator/telemetry@1.0.0'; // import rillgate:operator/telemetry@1.0.0
  export type * as RillgateOperatorTimers100 from 'rillgate:operator/timers@1.0.0'; // import rillgate:operator/timers@1.0.0
  export type * as RillgateOperatorTypes100 from 'rillgate:operator/types@1.0.0'; // import rillgate:operator/types@1.0.0
  export * as handler from 'rillgate:operator/handler@1.0.0'; // export rillgate:operator/handler@1.0.0
}
