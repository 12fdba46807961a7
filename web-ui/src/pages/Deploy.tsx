import type { JSX } from "react";
import { useNavigate } from "react-router";

import { accepted, api, withDefinition } from "../api/client";
import { useServer } from "../api/queries";
import { JobEditor } from "../parts/JobEditor";

export function Deploy(): JSX.Element {
  const navigate = useNavigate();
  const server = useServer().data;

  async function send(text: string, isDryRun: boolean): Promise<void> {
    const params = { query: { dry_run: isDryRun } };
    const job = await accepted(api.POST("/api/v1/jobs", { params, ...withDefinition(text) }));
    if (job) await navigate(`/jobs/${job.name}`);
  }

  return (
    <>
      <title>New job · Rillgate</title>
      <h1>New job</h1>
      <p className="muted">
        TOML or JSON. <code>use</code> takes an uploaded operator or a stock one:{" "}
        {server?.stock_operators.join(", ")}.{" "}
        {server?.allowed_paths.length
          ? `Paths are absolute, within ${server.allowed_paths.join(", ")}.`
          : "This server lets jobs use no files; --allow-path changes that."}
      </p>
      <JobEditor initial={server?.example_job ?? ""} verb="Deploy" send={send} />
    </>
  );
}
