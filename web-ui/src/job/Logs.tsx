import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { JSX } from "react";

import { accepted, api } from "../api/client";
import type { Schema } from "../api/types";
import * as format from "../format";
import { Badge } from "../parts/figures";
import { Loaded } from "../parts/Loaded";
import { type Column, Table } from "../parts/Table";
import { useJob } from "./JobFrame";
import { useAddressParameter } from "./useAddressParameter";

const PAGE = 200;
const LEVELS: Schema["LogLevel"][] = ["debug", "info", "warn", "error"];

const COLUMNS: Column<Schema["LogLine"]>[] = [
  { heading: "At", cell: (line) => format.time(line.at) },
  { heading: "Level", cell: (line) => <Badge word={line.level} /> },
  { heading: "From", cell: (line) => line.node ?? <span className="muted">the host</span> },
  { heading: "Message", kind: "long", cell: (line) => <code>{line.message}</code> },
];

export function Logs(): JSX.Element {
  const { name, nodes, last_failure: failure } = useJob();
  const [chosenLevel, setLevel] = useAddressParameter("level");
  const [node, setNode] = useAddressParameter("node");
  const [before, setBefore] = useAddressParameter("before");
  const level = LEVELS.find((known) => known === chosenLevel) ?? "info";
  const filter = { level, node, limit: PAGE, before: before ? Number(before) : undefined };
  const query = useQuery({
    queryKey: ["logs", name, filter],
    queryFn: () =>
      accepted(api.GET("/api/v1/jobs/{name}/logs", { params: { path: { name }, query: filter } })),
    placeholderData: keepPreviousData,
  });
  const oldest = query.data?.lines.length === PAGE ? query.data.lines[0] : undefined;
  return (
    <>
      {failure && (
        <section className="card">
          <h2>
            Last failure <small>{format.time(failure.at)}</small>
          </h2>
          <code className="message">{failure.message}</code>
        </section>
      )}
      <section className="card">
        <div className="row spread">
          <h2>Log</h2>
          <div className="row">
            <select
              aria-label="Least level"
              value={level}
              onChange={(e) => setLevel(e.target.value)}
            >
              {LEVELS.map((word) => (
                <option key={word}>{word}</option>
              ))}
            </select>
            <select
              aria-label="Operator"
              value={node ?? ""}
              onChange={(e) => setNode(e.target.value)}
            >
              <option value="">All lines</option>
              {nodes.map(
                (it) => it.role === "operator" && <option key={it.name}>{it.name}</option>,
              )}
            </select>
            <button disabled={!before} onClick={() => setBefore("")}>
              Newest
            </button>
            <button disabled={!oldest} onClick={() => setBefore(String(oldest?.id))}>
              Older
            </button>
          </div>
        </div>
        <Loaded query={query}>
          {({ lines }) => (
            <Table
              label="Log"
              rows={lines.toReversed()}
              rowKey={(line) => line.id}
              columns={COLUMNS}
              empty="No line matches."
            />
          )}
        </Loaded>
      </section>
    </>
  );
}
