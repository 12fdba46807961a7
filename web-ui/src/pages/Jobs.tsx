import { useQuery } from "@tanstack/react-query";
import type { JSX } from "react";
import { Link, useNavigate } from "react-router";

import { accepted, api, withDefinition } from "../api/client";
import { useChange, useMayChange, useServer } from "../api/queries";
import type { Schema } from "../api/types";
import * as format from "../format";
import { ErrorNote } from "../parts/ErrorNote";
import { Badge, Meter, Trouble } from "../parts/figures";
import { Loaded } from "../parts/Loaded";
import { type Column, Table } from "../parts/Table";

const COLUMNS: Column<Schema["JobSummary"]>[] = [
  { heading: "Job", cell: ({ name }) => <Link to={`/jobs/${name}`}>{name}</Link> },
  { heading: "Status", cell: ({ status }) => <Badge word={status} /> },
  { heading: "In", kind: "figure", cell: (job) => format.rate(job.records_in_per_second) },
  { heading: "Out", kind: "figure", cell: (job) => format.rate(job.records_out_per_second) },
  { heading: "Backpressure", cell: (job) => <Meter share={job.backpressure} tone="bad" /> },
  {
    heading: "Last checkpoint",
    kind: "figure",
    cell: ({ last_checkpoint: last }) => (last ? `${format.duration(last.age_ms)} ago` : "none"),
  },
  { heading: "Late", kind: "figure", cell: (job) => <Trouble count={job.late} /> },
  { heading: "Failed", kind: "figure", cell: (job) => <Trouble count={job.errors} /> },
  { heading: "Restarts", kind: "figure", cell: (job) => <Trouble count={job.restarts} /> },
  { heading: "Revision", kind: "figure", cell: (job) => job.revision },
];

export function Jobs(): JSX.Element {
  const list = useQuery({ queryKey: ["jobs"], queryFn: () => accepted(api.GET("/api/v1/jobs")) });
  return (
    <>
      <title>Jobs · Rillgate</title>
      <div className="row spread">
        <h1>Jobs</h1>
        {useMayChange() && (
          <Link className="button primary" to="/deploy">
            New job
          </Link>
        )}
      </div>
      <Loaded query={list}>
        {({ jobs }) =>
          jobs.length === 0 ? (
            <FirstJob />
          ) : (
            <section className="card">
              <Table label="Jobs" rows={jobs} rowKey={(job) => job.name} columns={COLUMNS} />
            </section>
          )
        }
      </Loaded>
    </>
  );
}

function FirstJob(): JSX.Element {
  const navigate = useNavigate();
  const example = useServer().data?.example_job ?? "";
  const deploy = useChange(async () => {
    const job = await accepted(api.POST("/api/v1/jobs", withDefinition(example)));
    await navigate(`/jobs/${job?.name}`);
  });
  return (
    <section className="card empty">
      <h2>No jobs yet</h2>
      <p>The example counts made-up records in windows. It reads and writes no files.</p>
      <button className="primary" disabled={deploy.isPending} onClick={() => deploy.mutate()}>
        Run the example job
      </button>
      <p>
        Or deploy your own with <code>rillgate deploy job.toml</code>.
      </p>
      <ErrorNote error={deploy.error} />
    </section>
  );
}
