import type { JSX } from "react";
import { useParams } from "react-router";

import type { Schema } from "../api/types";
import * as format from "../format";
import { Badge, Stat } from "../parts/figures";
import { Loaded } from "../parts/Loaded";
import { Sentence } from "../parts/Sentence";
import { type Column, Table } from "../parts/Table";
import { useCheckpoint } from "./checkpointQueries";

type Row = Schema["SubtaskFigures"] & { node: string };

const PHASES = [
  { name: "start_delay_ms", label: "Start delay", meaning: "until the first barrier arrived" },
  { name: "alignment_ms", label: "Alignment", meaning: "until all had" },
  { name: "sync_ms", label: "Sync", meaning: "paused for the snapshot" },
  { name: "async_ms", label: "Async", meaning: "storing it meanwhile" },
] as const;

export function CheckpointTimeline(): JSX.Element {
  const query = useCheckpoint(Number(useParams().id));
  return (
    <Loaded query={query}>
      {(checkpoint) => (
        <section className="card">
          <div className="row">
            <h2>Checkpoint {checkpoint.id}</h2>
            <Badge word={checkpoint.status} />
            <span className="muted">
              {checkpoint.kind}, {checkpoint.unaligned ? "unaligned" : "aligned"}
            </span>
          </div>
          <p className={`note message ${checkpoint.failure ? "bad" : "calm"}`}>
            <Sentence text={checkpoint.explanation} />
          </p>
          <dl className="stats small">
            <Stat label="Triggered">{format.time(checkpoint.triggered_at)}</Stat>
            <Stat label="Duration">{format.duration(checkpoint.duration_ms)}</Stat>
            <Stat label="State">{format.bytes(checkpoint.state_bytes)}</Stat>
            <Stat label="Uploaded">{format.bytes(checkpoint.uploaded_bytes)}</Stat>
            <Stat label="In flight">{format.bytes(checkpoint.in_flight_bytes)}</Stat>
            {checkpoint.path && (
              <Stat label="Path">
                <code>{checkpoint.path}</code>
              </Stat>
            )}
          </dl>
          <Subtasks checkpoint={checkpoint} />
        </section>
      )}
    </Loaded>
  );
}

function Subtasks({ checkpoint }: { checkpoint: Schema["CheckpointDetail"] }): JSX.Element {
  const rows = checkpoint.nodes.flatMap(({ name, subtasks }) =>
    subtasks.map((subtask) => ({ ...subtask, node: name })),
  );
  const length = (row: Row): number => PHASES.reduce((sum, { name }) => sum + row[name], 0);
  const whole = Math.max(checkpoint.duration_ms, ...rows.map(length));
  const timeline = (row: Row): JSX.Element => (
    <span className="timeline">
      {PHASES.map(({ name, label }) => (
        <span
          key={name}
          className={name}
          title={label}
          style={{ flexGrow: (1000 * row[name]) / whole }}
        />
      ))}
      <span style={{ flexGrow: 1000 * (1 - length(row) / whole) }} />
    </span>
  );
  const columns: Column<Row>[] = [
    { heading: "Subtask", cell: (row) => `${row.node} ${row.subtask}` },
    { heading: `0 to ${format.duration(whole)}`, kind: "long", cell: timeline },
    ...PHASES.map(({ name, label }): Column<Row> => ({
      heading: label,
      kind: "figure",
      cell: (row) => format.duration(row[name]),
    })),
    { heading: "State", kind: "figure", cell: (row) => format.bytes(row.state_bytes) },
    { heading: "In flight", kind: "figure", cell: (row) => format.bytes(row.in_flight_bytes) },
  ];
  return (
    <>
      <Table
        label="Timeline per subtask"
        rows={rows}
        rowKey={(row) => `${row.node} ${row.subtask}`}
        columns={columns}
        empty="Only a checkpoint that has completed has figures per subtask."
      />
      <ul className="row legend" hidden={rows.length === 0}>
        {PHASES.map(({ name, label, meaning }) => (
          <li key={name}>
            <span className={name} /> {label} <span className="muted">{meaning}</span>
          </li>
        ))}
      </ul>
    </>
  );
}
