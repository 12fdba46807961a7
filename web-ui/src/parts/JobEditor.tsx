import { useQuery } from "@tanstack/react-query";
import { type JSX, lazy, Suspense, useEffect, useState } from "react";

import { Refusal } from "../api/client";
import { useChange, useMayChange } from "../api/queries";
import { ErrorNote } from "./ErrorNote";

const TextEditor = lazy(() => import("./TextEditor"));

const TYPING_PAUSE_MS = 500;

interface Props {
  initial: string;
  verb: string;
  /** Deploys the text or, in a dry run, only checks it. */
  send: (text: string, isDryRun: boolean) => Promise<unknown>;
}

/** A job's text, which the server checks whenever typing pauses. */
export function JobEditor({ initial, verb, send }: Props): JSX.Element {
  const mayChange = useMayChange();
  const [text, setText] = useState(initial);
  const [settled, setSettled] = useState(initial);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);

  const check = useQuery({
    queryKey: ["check", verb, settled],
    queryFn: () => send(settled, true).then(() => true),
    enabled: mayChange,
    refetchInterval: false,
    gcTime: 0,
  });
  const deploy = useChange((sent: string) => send(sent, false));
  const isChecked = settled === text;
  const error = (deploy.variables === text && deploy.error) || (isChecked ? check.error : null);

  return (
    <section className="card">
      <Suspense fallback={<p className="loading">Loading…</p>}>
        <TextEditor
          text={text}
          problem={error instanceof Refusal ? error.problem : undefined}
          isReadOnly={!mayChange}
          onChange={setText}
        />
      </Suspense>
      {!deploy.isPending && <ErrorNote error={error} />}
      {mayChange && (
        <div className="row">
          <button
            className="primary"
            disabled={deploy.isPending}
            onClick={() => deploy.mutate(text)}
          >
            {deploy.isPending ? "Working…" : verb}
          </button>
          <span className="muted" role="status">
            {!error && (isChecked && check.isSuccess ? "No mistakes found." : "Checking…")}
          </span>
        </div>
      )}
    </section>
  );
}
