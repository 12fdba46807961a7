import { useQuery } from "@tanstack/react-query";
import { parse, stringify } from "lossless-json";
import type { JSX } from "react";

import { accepted, api } from "../api/client";
import type { Schema } from "../api/types";
import * as format from "../format";
import { Loaded } from "../parts/Loaded";
import { type Column, Table } from "../parts/Table";
import { useAddressParameter } from "./useAddressParameter";

const STATES: Column<[string, unknown]>[] = [
  { heading: "State", cell: ([name]) => name },
  { heading: "Value", kind: "long", cell: ([, value]) => <code>{stringify(value)}</code> },
];

const TIMERS: Column<Schema["Timer"]>[] = [
  { heading: "Timer", cell: (timer) => `${timer.clock} time` },
  { heading: "Due", kind: "long", cell: (timer) => format.time(timer.time) },
];

export function KeyLookup({ job, node }: { job: string; node: string }): JSX.Element {
  const [key, setKey] = useAddressParameter("key");
  const query = useQuery({
    queryKey: ["key", job, node, key],
    queryFn: async () => {
      const params = { path: { name: job, node }, query: { key: key ?? "" } };
      const route = "/api/v1/jobs/{name}/nodes/{node}/state";
      // JSON.parse would round 64-bit numbers.
      return parse(
        await accepted(api.GET(route, { params, parseAs: "text" })),
      ) as Schema["KeyView"];
    },
    enabled: key !== undefined,
    refetchInterval: false,
    structuralSharing: false,
  });

  function look(form: FormData): void {
    if (form.get("key") === key) void query.refetch();
    setKey(String(form.get("key")));
  }

  return (
    <section className="card" aria-label="State">
      <form className="row spread" action={look}>
        <h2>A key’s state and timers</h2>
        <div className="row">
          <input
            name="key"
            aria-label="Key"
            placeholder='42, JFK or ["JFK",2]'
            defaultValue={key}
          />
          <button>Look up</button>
        </div>
      </form>
      {key !== undefined && (
        <Loaded query={{ ...query, data: query.error ? undefined : query.data }}>
          {(found) => (
            <>
              <p className="muted message">
                The key <code>{found.key}</code>, from {found.snapshot ?? "the running job"}.
                {found.truncated && " There may be more than is shown."}
              </p>
              <Table
                label="States"
                rows={Object.entries(found.states)}
                rowKey={([name]) => name}
                columns={STATES}
                empty="It has no state."
              />
              {found.timers.length > 0 && (
                <Table label="Timers" rows={found.timers} rowKey={(_, n) => n} columns={TIMERS} />
              )}
            </>
          )}
        </Loaded>
      )}
    </section>
  );
}
