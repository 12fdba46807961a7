import type { components } from "./schema";

/** The API's own types, which `npm run types` generates from the OpenAPI document. */
export type Schema = components["schemas"];

export type Job = Schema["Job"];
export type JobNode = Schema["Node"];

export function isAtRest({ status }: Pick<Job, "status">): boolean {
  return status === "stopped" || status === "finished" || status === "failed";
}
