import type { ReactNode } from "react";

import { Refusal } from "../api/client";
import { Sentence } from "./Sentence";

export function ErrorNote({ error }: { error: Error | null }): ReactNode {
  if (error === null) return null;
  const problem = error instanceof Refusal ? error.problem : null;
  return (
    <div className="note bad" role="alert">
      <p className="message">
        {problem?.location && `Line ${problem.location.line}: `}
        <Sentence text={problem?.detail ?? `The server does not answer (${error.message}).`} />
      </p>
      {problem?.help && (
        <p className="message muted">
          <Sentence text={problem.help} />
        </p>
      )}
    </div>
  );
}
