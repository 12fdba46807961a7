import { EventSourceParserStream } from "eventsource-parser/stream";
import { useEffect, useState } from "react";

import { accepted, api } from "./client";
import type { Schema } from "./types";

const KEPT_RECORDS = 50;
const RECONNECT_MS = 2000;

export type Sample = Schema["Sampled"] & { serial: number };

interface Tail {
  /** Newest first. */
  records: Sample[];
  error: Error | null;
}

/** Follows one output of a node while `isLive`, across restarts of the job and the server. */
export function useTail(name: string, node: string, output: string, isLive: boolean): Tail {
  const [records, setRecords] = useState<Sample[]>([]);
  const [error, setError] = useState<Error | null>(null);

  useEffect(() => {
    if (!isLive) return;
    const leaving = new AbortController();

    async function follow(): Promise<void> {
      const body = await accepted(
        api.GET("/api/v1/jobs/{name}/nodes/{node}/tail", {
          params: { path: { name, node }, query: { output } },
          parseAs: "stream",
          signal: leaving.signal,
        }),
      );
      setError(null);
      const events = body
        ?.pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())
        .getReader();
      for (let serial = 0; ; serial++) {
        const event = (await events?.read())?.value;
        if (event?.event !== "record") return;
        const record: Sample = { ...JSON.parse(event.data), serial };
        // Each connection starts with the last few records again.
        setRecords((before) => [record, ...before.slice(0, record.serial && KEPT_RECORDS - 1)]);
      }
    }

    void (async () => {
      while (!leaving.signal.aborted) {
        await follow().catch((cause: Error) => leaving.signal.aborted || setError(cause));
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
      }
    })();
    return () => leaving.abort();
  }, [name, node, output, isLive]);

  return { records, error };
}
