import {
  QueryClient,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import { useState } from "react";

import { accepted, api } from "./client";
import type { Schema } from "./types";

const REFRESH_MS = 1000;

// A server on loopback is there even when the browser thinks itself offline.
export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchInterval: REFRESH_MS, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** Also the heartbeat by which the dashboard knows that it is connected and signed in. */
export function useServer(): UseQueryResult<Schema["ServerInfo"]> {
  return useQuery({ queryKey: ["server"], queryFn: () => accepted(api.GET("/api/v1/server")) });
}

export function useMayChange(): boolean {
  return useServer().data?.read_only === false;
}

export type Reading<T> = Pick<UseQueryResult<T>, "data" | "error" | "isFetched">;

/** A query that has no data forgets its error at each refresh, which would make the page blink. */
export function useLastingError({ data, error, isFetched }: Reading<unknown>): Error | null {
  const [last, setLast] = useState(error);
  if (isFetched && data === undefined && error === null) return last;
  if (error !== last) setLast(error);
  return error;
}

/** A request that changes something, after which all that is shown is read again. */
export function useChange<T, Input = void>(
  change: (input: Input) => Promise<T>,
): UseMutationResult<T, Error, Input> {
  return useMutation({ mutationFn: change, onSettled: () => void queries.invalidateQueries() });
}
