import { useQuery } from "@tanstack/react-query";
import type { JSX } from "react";

import { accepted, api, ofJob } from "../api/client";
import { useMayChange } from "../api/queries";
import { isAtRest, type Job, type Schema } from "../api/types";
import * as format from "../format";
import { Confirm } from "../parts/Confirm";
import { Loaded } from "../parts/Loaded";
import { type Column, Table } from "../parts/Table";
import { useJob } from "./JobFrame";

const PLACE: Column<Pick<Schema["Snapshot"], "checkpoint" | "taken_at" | "path">>[] = [
  { heading: "Taken", cell: (snapshot) => format.time(snapshot.taken_at) },
  { heading: "Checkpoint", kind: "figure", cell: (snapshot) => snapshot.checkpoint },
  { heading: "Path", kind: "long", cell: (snapshot) => <code>{snapshot.path}</code> },
];

export function Snapshots(): JSX.Element {
  const job = useJob();
  return (
    <>
      <section className="card">
        <h2>Savepoints</h2>
        <Savepoints job={job} />
      </section>
      <section className="card">
        <h2>Retained checkpoints</h2>
        {!isAtRest(job) && (
          <p className="muted">A running job keeps replacing these. Stop it to restore one.</p>
        )}
        <Retained job={job} />
      </section>
    </>
  );
}

function Savepoints({ job }: { job: Job }): JSX.Element {
  const { name } = job;
  const query = useQuery({
    queryKey: ["savepoints", name],
    queryFn: () => accepted(api.GET("/api/v1/jobs/{name}/savepoints", ofJob(name))),
  });
  const remove = (id: number): Promise<unknown> =>
    accepted(api.DELETE("/api/v1/jobs/{name}/savepoints/{id}", { params: { path: { name, id } } }));
  const columns: Column<Schema["Savepoint"]>[] = [
    ...PLACE,
    { heading: "Revision", kind: "figure", cell: (savepoint) => savepoint.revision },
    { heading: "Size", kind: "figure", cell: (savepoint) => format.bytes(savepoint.bytes) },
    { heading: "Taken by", cell: ({ automatic }) => (automatic ? "an upgrade" : "request") },
  ];
  if (useMayChange()) {
    const actions = ({ id, path }: Schema["Savepoint"]): JSX.Element => (
      <div className="row unbroken">
        <Restore job={job} from={path} />
        <Confirm verb="Delete" title="Delete the savepoint" isDangerous change={() => remove(id)}>
          <p className="message">The files in {path} go for good.</p>
        </Confirm>
      </div>
    );
    columns.push({ heading: "Actions", cell: actions });
  }
  return (
    <Loaded query={query}>
      {({ savepoints }) => (
        <Table
          label="Savepoints"
          rows={savepoints}
          rowKey={({ id }) => id}
          columns={columns}
          empty="None yet. Each upgrade leaves one, and you can take one at any time."
        />
      )}
    </Loaded>
  );
}

function Retained({ job }: { job: Job }): JSX.Element {
  const query = useQuery({
    queryKey: ["snapshots", job.name, job.last_checkpoint?.id, job.status],
    queryFn: () => accepted(api.GET("/api/v1/jobs/{name}/snapshots", ofJob(job.name))),
    // Each reading may be a request to S3.
    refetchInterval: false,
    placeholderData: (before) => before,
  });
  const columns: Column<Schema["Snapshot"]>[] = [...PLACE];
  if (useMayChange() && isAtRest(job)) {
    columns.push({ heading: "Actions", cell: ({ path }) => <Restore job={job} from={path} /> });
  }
  return (
    <Loaded query={query}>
      {({ snapshots }) => (
        <Table
          label="Retained checkpoints"
          rows={snapshots.filter(({ kind }) => kind === "checkpoint")}
          rowKey={({ path }) => path}
          columns={columns}
          empty="None yet."
        />
      )}
    </Loaded>
  );
}

function Restore({ job, from }: { job: Job; from: string }): JSX.Element {
  async function restore(): Promise<void> {
    await accepted(api.POST("/api/v1/jobs/{name}/stop", ofJob(job.name)));
    await accepted(api.POST("/api/v1/jobs/{name}/start", { ...ofJob(job.name), body: { from } }));
  }
  return (
    <Confirm verb="Restore" title={`Restore ${job.name}`} isDangerous change={restore}>
      <p className="message">
        The job {isAtRest(job) ? "starts" : "stops, and starts again"} from {from}.
      </p>
      <p>Its output stays, so what it has written since then is written a second time.</p>
    </Confirm>
  );
}
