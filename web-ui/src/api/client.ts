import createClient from "openapi-fetch";

import type { paths } from "./schema";
import { Stored } from "./stored";
import type { Schema } from "./types";

export const token = new Stored("token");

// The link that `serve` prints signs in. Its token must not stay in an address that gets shared.
const linked = new URLSearchParams(location.hash.slice(1)).get("token");
if (linked !== null) {
  token.set(linked);
  history.replaceState(null, "", location.pathname + location.search);
}

export const api = createClient<paths>();
api.use({
  onRequest: ({ request }) => request.headers.set("Authorization", `Bearer ${token.get()}`),
});

/** The server answered with a problem document. Any other error means that it did not answer. */
export class Refusal extends Error {
  readonly problem: Schema["Problem"];

  constructor(problem: Schema["Problem"]) {
    super(problem.detail);
    this.problem = problem;
  }
}

interface Answer<T> {
  data?: T;
  error?: Schema["Problem"];
  response: Response;
}

/** The body of an answer that is no error. */
export async function accepted<T>(request: Promise<Answer<T>>): Promise<T> {
  const { data, error, response } = await request;
  if (response.ok) return data as T;
  // A proxy words its own errors.
  throw error?.detail === undefined ? new Error(response.statusText) : new Refusal(error);
}

/** The parameters of a route below `/jobs/{name}`. */
export function ofJob(name: string): { params: { path: { name: string } } } {
  return { params: { path: { name } } };
}

/** The options of a request whose body is a job's text. */
export function withDefinition(text: string): {
  body: string;
  bodySerializer: () => string;
  headers: Record<string, string>;
} {
  const type = text.trimStart().startsWith("{") ? "application/json" : "application/toml";
  return { body: text, bodySerializer: () => text, headers: { "Content-Type": type } };
}
