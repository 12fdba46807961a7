import { type JSX, useState } from "react";
import { useNavigate } from "react-router";

import { accepted, api, ofJob, withDefinition } from "../api/client";
import { useMayChange } from "../api/queries";
import type { Schema } from "../api/types";
import * as format from "../format";
import { Confirm } from "../parts/Confirm";
import { JobEditor } from "../parts/JobEditor";
import { type Column, Table } from "../parts/Table";
import { useJob } from "./JobFrame";

export function Revisions(): JSX.Element {
  const navigate = useNavigate();
  const { name, revision, definition, revisions } = useJob();
  const previous = revisions.find((it) => it.revision === revision)?.previous;
  // The editor keeps a user's text while a revision is on trial, as that may fail.
  const [shown, setShown] = useState({ revision, definition });

  async function upgrade(text: string, isDryRun: boolean): Promise<void> {
    const params = { path: { name }, query: { dry_run: isDryRun } };
    await accepted(api.PUT("/api/v1/jobs/{name}", { params, ...withDefinition(text) }));
    if (!isDryRun) await navigate("..");
  }

  async function rollBack(): Promise<void> {
    setShown(await accepted(api.POST("/api/v1/jobs/{name}/rollback", ofJob(name))));
  }

  const columns: Column<Schema["Revision"]>[] = [
    {
      heading: "Revision",
      cell: (it) => (
        <>
          {it.revision} {it.revision === revision && <span className="badge good">current</span>}
        </>
      ),
    },
    { heading: "Deployed", cell: (it) => format.time(it.created_at) },
    { heading: "Components", cell: (it) => [...new Set(Object.values(it.components))].join(", ") },
    { heading: "Why it was rolled back", kind: "long", cell: (it) => it.failure },
    { heading: "Text", cell: (it) => <button onClick={() => setShown(it)}>Open</button> },
  ];
  return (
    <>
      <p className="muted">
        The text of revision {shown.revision}. An upgrade keeps the state, and is rolled back if it
        cannot run.
      </p>
      <JobEditor key={shown.revision} initial={shown.definition} verb="Upgrade" send={upgrade} />
      <section className="card">
        <div className="row spread">
          <h2>Revisions</h2>
          {useMayChange() && previous != null && (
            <Confirm
              verb="Roll back"
              title={`Back to revision ${previous}`}
              isDangerous
              change={rollBack}
            >
              <p>
                The job goes on from the savepoint taken when that revision ended, so what it has
                written since then is written a second time.
              </p>
            </Confirm>
          )}
        </div>
        <Table label="Revisions" rows={revisions} rowKey={(it) => it.revision} columns={columns} />
      </section>
    </>
  );
}
