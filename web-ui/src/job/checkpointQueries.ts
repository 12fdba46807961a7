import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";

import { accepted, api } from "../api/client";
import type { Schema } from "../api/types";
import { useJob } from "./JobFrame";

/** A page of the job's history, newest first. */
export function useHistory(query: {
  cursor?: number;
  limit?: number;
}): UseQueryResult<Schema["CheckpointHistory"]> {
  const { name } = useJob();
  return useQuery({
    queryKey: ["checkpoints", name, query],
    queryFn: () =>
      accepted(api.GET("/api/v1/jobs/{name}/checkpoints", { params: { path: { name }, query } })),
    placeholderData: keepPreviousData,
  });
}

export function useCheckpoint(id: number): UseQueryResult<Schema["CheckpointDetail"]> {
  const { name } = useJob();
  return useQuery({
    queryKey: ["checkpoint", name, id],
    queryFn: () =>
      accepted(api.GET("/api/v1/jobs/{name}/checkpoints/{id}", { params: { path: { name, id } } })),
  });
}
