import type { ReactNode } from "react";

import { Refusal } from "../api/client";

export function ErrorNote({ error }: { error: Error | null }): ReactNode {
  if (error === null) return null;
  const problem = error instanceof Refusal ? error.problem : null;
  return (
    <div className="note bad" role="alert">
      <p className="message">
        {problem?.location && `Line ${problem.location.line}: `}
        {problem?.detail ?? `The server does not answer (${error.message}).`}
      </p>
      {problem?.help && <p className="message muted">{problem.help}</p>}
    </div>
  );
}
