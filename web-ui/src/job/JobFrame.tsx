import { useQuery } from "@tanstack/react-query";
import type { JSX } from "react";
import { NavLink, Outlet, useOutletContext, useParams } from "react-router";

import { accepted, api, ofJob } from "../api/client";
import { useMayChange } from "../api/queries";
import type { Job } from "../api/types";
import * as format from "../format";
import { Badge } from "../parts/figures";
import { Loaded } from "../parts/Loaded";
import { Actions } from "./Actions";

/** The job that a page below [`JobFrame`] shows. */
export function useJob(): Job {
  return useOutletContext();
}

/** What all pages of one job have in common. */
export function JobFrame(): JSX.Element {
  const { name = "", node } = useParams();
  const mayChange = useMayChange();
  const query = useQuery({
    queryKey: ["job", name],
    queryFn: () => accepted(api.GET("/api/v1/jobs/{name}", ofJob(name))),
  });
  return (
    <Loaded query={query}>
      {(job) => (
        <>
          <title>{`${job.name} · Rillgate`}</title>
          <div className="row spread">
            <div className="row">
              <h1>{job.name}</h1>
              <span role="status" aria-label="Job status">
                <Badge word={job.status} />
              </span>
              <span className="muted">
                since {format.time(job.status_since)} · revision {job.revision} · parallelism{" "}
                {job.parallelism}
              </span>
            </div>
            {mayChange && <Actions key={job.name} job={job} />}
          </div>
          {job.last_failure && (job.status === "failed" || job.status === "restarting") && (
            <p className="note bad message" role="alert">
              {job.last_failure.message}
            </p>
          )}
          <nav className="tabs" aria-label="Job">
            <NavLink to="." end={!node}>
              Overview
            </NavLink>
            <NavLink to="checkpoints">Checkpoints</NavLink>
            <NavLink to="snapshots">Snapshots</NavLink>
            <NavLink to="logs">Logs</NavLink>
            <NavLink to="definition">Definition</NavLink>
          </nav>
          <Outlet context={job} />
        </>
      )}
    </Loaded>
  );
}
