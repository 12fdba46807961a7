import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { Refusal } from "../api/client";
import { ErrorNote } from "./ErrorNote";

interface Props<T> {
  query: Pick<UseQueryResult<T>, "data" | "error">;
  children: (data: T) => ReactNode;
}

/** Shows a reading once it is there. It stays while the server is out of reach. */
export function Loaded<T>({ query: { data, error }, children }: Props<T>): ReactNode {
  const isGone = error instanceof Refusal && error.problem.status === 404;
  if (data !== undefined && !isGone) return children(data);
  if (error) return <ErrorNote error={error} />;
  return (
    <p className="loading" role="status">
      Loading…
    </p>
  );
}
