import type { JSX } from "react";
import { Link } from "react-router";

import type { Schema } from "../api/types";
import * as format from "../format";
import { Badge, Stat, Trouble } from "../parts/figures";
import { Loaded } from "../parts/Loaded";
import { type Column, Table } from "../parts/Table";
import { CheckpointChart } from "./CheckpointChart";
import { useHistory } from "./checkpointQueries";
import { useAddressParameter } from "./useAddressParameter";

const HISTORY: Column<Schema["CheckpointEntry"]>[] = [
  { heading: "Checkpoint", cell: ({ id }) => <Link to={String(id)}>{id}</Link> },
  { heading: "Status", cell: (entry) => <Badge word={entry.status} /> },
  { heading: "Kind", cell: ({ kind, unaligned }) => (unaligned ? `${kind}, unaligned` : kind) },
  { heading: "Triggered", cell: (entry) => format.time(entry.triggered_at) },
  { heading: "Duration", kind: "figure", cell: (entry) => format.duration(entry.duration_ms) },
  { heading: "State", kind: "figure", cell: (entry) => format.bytes(entry.state_bytes) },
  { heading: "Uploaded", kind: "figure", cell: (entry) => format.bytes(entry.uploaded_bytes) },
  { heading: "In flight", kind: "figure", cell: (entry) => format.bytes(entry.in_flight_bytes) },
  { heading: "Failure", kind: "long", cell: (entry) => entry.failure },
];

const RESTORES: Column<Schema["Restore"]>[] = [
  { heading: "At", cell: (restore) => format.time(restore.at) },
  { heading: "Revision", kind: "figure", cell: (restore) => restore.revision },
  { heading: "Checkpoint", kind: "figure", cell: (restore) => restore.checkpoint },
  { heading: "From", kind: "long", cell: (restore) => <code>{restore.path}</code> },
];

const MEASURES = [
  { label: "Duration", name: "duration_ms", words: format.duration },
  { label: "State", name: "state_bytes", words: format.bytes },
  { label: "Uploaded", name: "uploaded_bytes", words: format.bytes },
  { label: "In flight", name: "in_flight_bytes", words: format.bytes },
] as const;

export function Checkpoints(): JSX.Element {
  const [cursor, setCursor] = useAddressParameter("cursor");
  const query = useHistory({ cursor: cursor ? Number(cursor) : undefined });
  return (
    <Loaded query={query}>
      {({ counts, summary, history, next, restores }) => (
        <>
          <div className="columns">
            <section className="card">
              <dl className="stats">
                <Stat label="Completed">{format.count(counts.completed)}</Stat>
                <Stat label="Failed">
                  <Trouble count={counts.failed} />
                </Stat>
                <Stat label="Restores">{format.count(counts.restored)}</Stat>
              </dl>
              {summary && <Percentiles summary={summary} />}
            </section>
            <section className="card">
              <CheckpointChart history={history} />
            </section>
          </div>
          {restores.length > 0 && (
            <details className="card">
              <summary>Restores</summary>
              <Table label="Restores" rows={restores} rowKey={(_, n) => n} columns={RESTORES} />
            </details>
          )}
          <section className="card">
            <div className="row spread">
              <h2>History</h2>
              <div className="row">
                <button disabled={!cursor} onClick={() => setCursor("")}>
                  Newest
                </button>
                <button disabled={next === null} onClick={() => setCursor(String(next))}>
                  Older
                </button>
              </div>
            </div>
            <Table
              label="Checkpoint history"
              rows={history}
              rowKey={(entry) => `${entry.id} ${entry.triggered_at}`}
              columns={HISTORY}
              empty="No checkpoint has been taken yet."
            />
          </section>
        </>
      )}
    </Loaded>
  );
}

function Percentiles({ summary }: { summary: Schema["CheckpointSummary"] }): JSX.Element {
  const columns: Column<(typeof MEASURES)[number]>[] = [{ heading: "Of", cell: (of) => of.label }];
  for (const rank of ["min", "p50", "p90", "p99", "max"] as const) {
    columns.push({ heading: rank, kind: "figure", cell: (of) => of.words(summary[of.name][rank]) });
  }
  return <Table label="Percentiles" rows={MEASURES} rowKey={(of) => of.name} columns={columns} />;
}
