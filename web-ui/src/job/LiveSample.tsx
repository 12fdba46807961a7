import { type JSX, useState } from "react";

import { type Sample, useTail } from "../api/tail";
import type { JobNode } from "../api/types";
import * as format from "../format";
import { ErrorNote } from "../parts/ErrorNote";
import { type Column, Table } from "../parts/Table";
import { useAddressParameter } from "./useAddressParameter";

const COLUMNS: Column<Sample>[] = [
  { heading: "Event time", cell: (record) => format.time(record.time) },
  {
    heading: "Record",
    kind: "long",
    cell: ({ value, truncated }) => <code>{truncated ? `${value}…` : value}</code>,
  },
];

export function LiveSample({ job, node }: { job: string; node: JobNode }): JSX.Element {
  const [output = node.outputs[0] ?? "", setOutput] = useAddressParameter("output");
  const [isLive, setLive] = useState(true);
  return (
    <section className="card">
      <div className="row spread">
        <h2>Live sample</h2>
        <div className="row">
          <select aria-label="Output" value={output} onChange={(e) => setOutput(e.target.value)}>
            {node.outputs.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <button onClick={() => setLive(!isLive)}>{isLive ? "Pause" : "Resume"}</button>
        </div>
      </div>
      <Records
        key={`${job} ${node.name} ${output}`}
        {...{ job, output, isLive }}
        node={node.name}
      />
    </section>
  );
}

interface RecordsProps {
  job: string;
  node: string;
  output: string;
  isLive: boolean;
}

function Records({ job, node, output, isLive }: RecordsProps): JSX.Element {
  const { records, error } = useTail(job, node, output, isLive);
  return (
    <>
      <ErrorNote error={error} />
      <Table
        label="Sampled records"
        rows={records}
        rowKey={(record) => record.serial}
        columns={COLUMNS}
        empty="No record has left by this output since the job last started."
      />
    </>
  );
}
