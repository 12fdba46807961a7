import type { JSX } from "react";
import { useNavigate } from "react-router";

import { accepted, api, ofJob } from "../api/client";
import { useChange } from "../api/queries";
import { isAtRest, type Job } from "../api/types";
import { Confirm } from "../parts/Confirm";
import { ErrorNote } from "../parts/ErrorNote";

/** The changes that suit a job's status. */
export function Actions({ job }: { job: Job }): JSX.Element {
  const navigate = useNavigate();
  const { name } = job;
  const route = ofJob(name);
  const quick = useChange((change: () => Promise<unknown>) => change());

  const checkpoint = async (): Promise<void> => {
    const { id } = await accepted(api.POST("/api/v1/jobs/{name}/checkpoints", route));
    await navigate(`/jobs/${name}/checkpoints/${id}`);
  };
  const savepoint = async (form: FormData): Promise<void> => {
    const body = { path: String(form.get("path")).trim() || null };
    await accepted(api.POST("/api/v1/jobs/{name}/savepoints", { ...route, body }));
    await navigate(`/jobs/${name}/snapshots`);
  };
  const rescale = (form: FormData): Promise<unknown> => {
    const query = { parallelism: Number(form.get("parallelism")) };
    return accepted(api.PUT("/api/v1/jobs/{name}", { params: { path: { name }, query } }));
  };
  const stop = (form: FormData): Promise<unknown> => {
    const body = { drain: form.get("how") === "drain" };
    return form.get("how") === "cancel"
      ? accepted(api.POST("/api/v1/jobs/{name}/cancel", route))
      : accepted(api.POST("/api/v1/jobs/{name}/stop", { ...route, body }));
  };
  const start = (): Promise<unknown> => accepted(api.POST("/api/v1/jobs/{name}/start", route));
  const remove = async (form: FormData): Promise<void> => {
    const query = { discard_requests: form.has("discard") };
    await accepted(api.DELETE("/api/v1/jobs/{name}", { params: { path: { name }, query } }));
    await navigate("/");
  };

  return (
    <>
      <div className="row" role="group" aria-label="Actions">
        <button
          disabled={quick.isPending || (!isAtRest(job) && job.status !== "running")}
          onClick={() => quick.mutate(isAtRest(job) ? start : checkpoint)}
        >
          {isAtRest(job) ? "Start" : "Checkpoint"}
        </button>
        <Confirm verb="Savepoint" title="Take a savepoint" change={savepoint}>
          <p>A whole copy of the job’s state, which stays until you delete it.</p>
          <label>
            New folder or S3 prefix
            <input name="path" placeholder="The server chooses" />
          </label>
        </Confirm>
        <Confirm verb="Rescale" title={`Rescale ${name}`} change={rescale}>
          <p>The job stops, leaves a savepoint, and goes on as a new revision with its state.</p>
          <label>
            Parallelism
            <input
              name="parallelism"
              type="number"
              min={1}
              required
              defaultValue={job.parallelism}
            />
          </label>
        </Confirm>
        {isAtRest(job) ? (
          <Confirm key="delete" verb="Delete" title={`Delete ${name}`} isDangerous change={remove}>
            <p>
              Its history and its log go, and so do checkpoints in the server’s own folder. Its
              output and its savepoints stay.
            </p>
            <label className="choice">
              <input type="checkbox" name="discard" />
              Even if it has accepted HTTP requests that it has not read
            </label>
          </Confirm>
        ) : (
          <Confirm key="stop" verb="Stop" title={`Stop ${name}`} change={stop}>
            <Way value="stop">With a checkpoint, from which it can resume</Way>
            <Way value="drain">For good: close all windows, as at the end of input</Way>
            <Way value="cancel">At once; it would resume from its latest checkpoint</Way>
          </Confirm>
        )}
      </div>
      <ErrorNote error={quick.error} />
    </>
  );
}

function Way({ value, children }: { value: string; children: string }): JSX.Element {
  return (
    <label className="choice">
      <input type="radio" name="how" value={value} defaultChecked={value === "stop"} />
      {children}
    </label>
  );
}
