import type { ReactNode } from "react";

import { Refusal } from "../api/client";
import { useLastingError, type Reading } from "../api/queries";
import { ErrorNote } from "./ErrorNote";

interface Props<T> {
  query: Reading<T>;
  children: (data: T) => ReactNode;
}

/** Shows a reading once it is there. It stays while the server is out of reach. */
export function Loaded<T>({ query, children }: Props<T>): ReactNode {
  const error = useLastingError(query);
  const isGone = error instanceof Refusal && error.problem.status === 404;
  if (query.data !== undefined && !isGone) return children(query.data);
  if (error) return <ErrorNote error={error} />;
  return (
    <p className="loading" role="status">
      Loading…
    </p>
  );
}
