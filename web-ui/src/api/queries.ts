import {
  QueryClient,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryResult,
} from "@tanstack/react-query";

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

/** A request that changes something, after which all that is shown is read again. */
export function useChange<T, Input = void>(
  change: (input: Input) => Promise<T>,
): UseMutationResult<T, Error, Input> {
  return useMutation({ mutationFn: change, onSettled: () => void queries.invalidateQueries() });
}
