declare module 'rillgate:operator/telemetry@1.0.0' {
  /**
   * Writes to the job's log, at a limited rate. Lines of an undone call stay.
   */
  export function log(level: Level, message: string): void;
  /**
   * Adds to one of the node's named counters.
   */
  export function count(name: string, amount: bigint): void;
  /**
   * # Variants
   * 
   * ## `"debug"`
   * 
   * ## `"info"`
   * 
   * ## `"warn"`
   * 
   * ## `"error"`
   */
  export type Level = "debug" | "info" | "warn" | "error";
}
