import type { JSX } from "react";
import { Link } from "react-router";
import { CartesianGrid, Legend, Line, LineChart, Tooltip, XAxis, YAxis } from "recharts";

import type { Job } from "../api/types";
import * as format from "../format";
import { AXIS, GRID, TOOLTIP } from "../parts/chart";
import { Stat, Trouble } from "../parts/figures";
import { Findings } from "./Findings";
import { Graph } from "./Graph";
import { useJob } from "./JobFrame";

export function Overview(): JSX.Element {
  const job = useJob();
  const last = job.last_checkpoint;
  return (
    <>
      <dl className="card stats">
        <Stat label="Records in">
          {format.rate(job.records_in_per_second)}{" "}
          <small>{format.count(job.records_in)} in all</small>
        </Stat>
        <Stat label="Records out">
          {format.rate(job.records_out_per_second)}{" "}
          <small>{format.count(job.records_out)} in all</small>
        </Stat>
        {job.share_read !== null && (
          <Stat label="Input read">{format.percent(job.share_read)}</Stat>
        )}
        <Stat label="Last checkpoint">
          {last ? (
            <Link to={`checkpoints/${last.id}`}>{format.duration(last.age_ms)} ago</Link>
          ) : (
            "none"
          )}
        </Stat>
        <Stat label="Watermark">{format.time(job.watermark)}</Stat>
        <Stat label="Late">
          <Trouble count={job.late} />
        </Stat>
        <Stat label="Failed">
          <Trouble count={job.errors} />
        </Stat>
        <Stat label="Restarts">
          <Trouble count={job.restarts} />
        </Stat>
      </dl>
      <section className="card" aria-label="Graph">
        <Graph job={job} />
        <Findings />
      </section>
      <section className="card">
        <h2>Records per second</h2>
        <Throughput points={job.throughput} />
      </section>
    </>
  );
}

function Throughput({ points }: { points: Job["throughput"] }): JSX.Element {
  if (points.length < 2) return <p className="empty">The chart fills while the job runs.</p>;
  const line = { dot: false, isAnimationActive: false, strokeWidth: 2 };
  return (
    <LineChart responsive width="100%" height={180} data={points}>
      <CartesianGrid {...GRID} />
      <XAxis {...AXIS} dataKey="at" tickFormatter={format.clock} minTickGap={60} />
      <YAxis {...AXIS} tickFormatter={format.compact} />
      <Tooltip
        {...TOOLTIP}
        labelFormatter={(at) => format.time(String(at))}
        formatter={(rate) => format.rate(Number(rate))}
      />
      <Legend />
      <Line {...line} name="In" dataKey="records_in_per_second" stroke="var(--accent)" />
      {/* Dashed, so that an equal rate in stays visible. */}
      <Line
        {...line}
        name="Out"
        dataKey="records_out_per_second"
        stroke="var(--second)"
        strokeDasharray="6 6"
      />
    </LineChart>
  );
}
