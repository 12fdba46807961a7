import { useQuery } from "@tanstack/react-query";
import { type JSX, useState } from "react";
import { Link } from "react-router";

import { accepted, api } from "../api/client";
import { useChange, useMayChange, useServer } from "../api/queries";
import type { Schema } from "../api/types";
import * as format from "../format";
import { Confirm } from "../parts/Confirm";
import { ErrorNote } from "../parts/ErrorNote";
import { Stat } from "../parts/figures";
import { Loaded } from "../parts/Loaded";
import { Sentence } from "../parts/Sentence";
import { type Column, Table } from "../parts/Table";

const VERSIONS: Column<Schema["OperatorVersion"]>[] = [
  { heading: "Version", cell: ({ name, version }) => <code>{`${name}@${version}`}</code> },
  { heading: "Uploaded", cell: (version) => format.time(version.uploaded_at) },
  { heading: "SHA-256", cell: ({ sha256 }) => <code title={sha256}>{sha256.slice(0, 16)}</code> },
  { heading: "Size", kind: "figure", cell: (version) => format.bytes(version.bytes) },
];

export function Operators(): JSX.Element {
  const list = useQuery({
    queryKey: ["operators"],
    queryFn: () => accepted(api.GET("/api/v1/operators")),
  });
  return (
    <>
      <title>Operators · Rillgate</title>
      <h1>Operators</h1>
      <p className="muted">Built in: {useServer().data?.stock_operators.join(", ")}.</p>
      {useMayChange() && <Upload />}
      <Loaded query={list}>
        {({ operators }) =>
          operators.length === 0 ? (
            <p className="card empty">
              Nothing is uploaded yet. <code>rillgate new</code> starts an operator, and{" "}
              <code>rillgate build</code> makes its component.
            </p>
          ) : (
            operators.map((operator) => <Operator key={operator.name} operator={operator} />)
          )
        }
      </Loaded>
    </>
  );
}

function Upload(): JSX.Element {
  const [name, setName] = useState("");
  const upload = useChange((form: FormData) =>
    accepted(
      api.PUT("/api/v1/operators/{name}", {
        params: { path: { name } },
        headers: { "Content-Type": "application/wasm" },
        body: "",
        bodySerializer: () => form.get("component"),
      }),
    ),
  );
  return (
    <form
      className="card"
      onSubmit={(event) => {
        event.preventDefault();
        upload.mutate(new FormData(event.currentTarget));
      }}
    >
      <div className="row bottom">
        <label>
          Component
          <input
            name="component"
            type="file"
            accept=".wasm"
            required
            onChange={(event) => setName(event.target.files?.[0]?.name.split(".")[0] ?? "")}
          />
        </label>
        <label>
          Name
          <input value={name} required onChange={(event) => setName(event.target.value)} />
        </label>
        <button className="primary" disabled={upload.isPending}>
          {upload.isPending ? "Checking and compiling…" : "Upload"}
        </button>
      </div>
      <ErrorNote error={upload.error} />
      {upload.data && (
        <p className="note good" role="status">
          Jobs can now use <code>{`${upload.data.name}@${upload.data.version}`}</code>.
        </p>
      )}
    </form>
  );
}

function Operator({ operator }: { operator: Schema["Operator"] }): JSX.Element {
  const { name, description, used_by: users } = operator;
  const remove = (): Promise<unknown> =>
    accepted(api.DELETE("/api/v1/operators/{name}", { params: { path: { name } } }));
  return (
    <section className="card" aria-label={name}>
      <div className="row spread">
        <h2>{name}</h2>
        {useMayChange() && (
          <Confirm verb="Delete" title={`Delete ${name}`} isDangerous change={remove}>
            <p>All its versions go. Jobs can still roll back to revisions that used it.</p>
          </Confirm>
        )}
      </div>
      <dl className="stats small">
        <Stat label="Used by">
          <span className="row">
            {users.length === 0 && "no job"}
            {users.map((job) => (
              <Link key={job} to={`/jobs/${job}`}>
                {job}
              </Link>
            ))}
          </span>
        </Stat>
        {description ? (
          <>
            <Stat label="Inputs">{description.inputs.map((input) => input.name).join(", ")}</Stat>
            <Stat label="Outputs">{description.outputs.join(", ")}</Stat>
            <Stat label="State">
              {description.states.map((state) => `${state.name} (${state.kind})`).join(", ") ||
                "none"}
            </Stat>
          </>
        ) : (
          <Stat label="Without configuration, it says">
            <Sentence text={operator.description_error ?? ""} />
          </Stat>
        )}
      </dl>
      <Table
        label="Versions"
        rows={operator.versions}
        rowKey={(v) => v.version}
        columns={VERSIONS}
      />
    </section>
  );
}
