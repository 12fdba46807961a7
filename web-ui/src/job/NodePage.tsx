import type { JSX } from "react";
import { useParams } from "react-router";

import type { Schema } from "../api/types";
import * as format from "../format";
import { Meter, Stat, Trouble } from "../parts/figures";
import { type Column, Table } from "../parts/Table";
import { useJob } from "./JobFrame";
import { KeyLookup } from "./KeyLookup";
import { LiveSample } from "./LiveSample";

const SUBTASKS: Column<Schema["Subtask"]>[] = [
  { heading: "Subtask", cell: (row) => row.subtask },
  { heading: "Records", kind: "figure", cell: (row) => format.count(row.records_in) },
  { heading: "In", kind: "figure", cell: (row) => format.rate(row.records_in_per_second) },
  { heading: "Out", kind: "figure", cell: (row) => format.rate(row.records_out_per_second) },
  { heading: "Busy", cell: (row) => <Meter share={row.busy} tone="warn" /> },
  { heading: "Backpressure", cell: (row) => <Meter share={row.backpressure} tone="bad" /> },
  { heading: "Watermark", cell: (row) => format.time(row.watermark) },
];

export function NodePage(): JSX.Element {
  const job = useJob();
  const name = useParams().node;
  const node = job.nodes.find((candidate) => candidate.name === name);
  if (!node) return <p className="card empty">This revision has no node “{name}”.</p>;
  return (
    <>
      <section className="card">
        <h2>
          {node.name} <small>{`${node.kind} ${node.role}`}</small>
        </h2>
        <dl className="stats small">
          <Stat label="Records in">{format.count(node.records_in)}</Stat>
          <Stat label="Records out">{format.count(node.records_out)}</Stat>
          <Stat label="Late">
            <Trouble count={node.late} />
          </Stat>
          <Stat label="Failed">
            <Trouble count={node.errors} />
          </Stat>
          {node.unread > 0 && <Stat label="Sent to no reader">{format.count(node.unread)}</Stat>}
          {node.lag && <Stat label="Yet to read">{format.lag(node.lag)}</Stat>}
          {node.held_by && <Stat label="Watermark held by">{node.held_by}</Stat>}
          {Object.entries(node.counters).map(([counter, value]) => (
            <Stat key={counter} label={counter}>
              {format.count(value)}
            </Stat>
          ))}
        </dl>
        {node.role === "source" && node.kind === "http" && (
          <p className="message">
            Clients post JSON lines, with this source’s token, to{" "}
            <code>{`${location.origin}/api/v1/jobs/${job.name}/sources/${node.name}`}</code>
          </p>
        )}
        {node.first_error && (
          <p className="note warn message">The first failed record: {node.first_error}</p>
        )}
        <Table
          label="Subtasks"
          rows={node.subtasks}
          rowKey={(row) => row.subtask}
          columns={SUBTASKS}
        />
      </section>
      {node.has_state && <KeyLookup job={job.name} node={node.name} />}
      <LiveSample job={job.name} node={node} />
    </>
  );
}
