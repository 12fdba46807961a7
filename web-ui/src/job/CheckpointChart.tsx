import type { JSX } from "react";
import { useNavigate } from "react-router";
import { Bar, CartesianGrid, ComposedChart, Legend, Line, Tooltip, XAxis, YAxis } from "recharts";

import type { Schema } from "../api/types";
import * as format from "../format";
import { AXIS, GRID, TOOLTIP } from "../parts/chart";

const STATE = "State size";

/** Durations as bars, which open their checkpoint, under the size of the state. */
export function CheckpointChart({
  history,
}: {
  history: Schema["CheckpointEntry"][];
}): JSX.Element {
  const navigate = useNavigate();
  const points = history
    .filter(({ status }) => status !== "in_progress")
    .toReversed()
    .map(({ id, status, duration_ms, state_bytes }) =>
      status === "failed"
        ? { id, failed: duration_ms }
        : { id, completed: duration_ms, state: state_bytes },
    );
  if (points.length === 0)
    return <p className="empty">The chart begins with the first checkpoint.</p>;
  const bar = {
    stackId: "duration",
    maxBarSize: 28,
    cursor: "pointer",
    isAnimationActive: false,
    onClick: ({ payload }: { payload?: { id: number } }) => void navigate(String(payload?.id)),
  };
  return (
    <ComposedChart responsive width="100%" height={250} data={points}>
      <CartesianGrid {...GRID} />
      <XAxis {...AXIS} dataKey="id" minTickGap={20} />
      <YAxis {...AXIS} tickFormatter={format.duration} />
      <YAxis {...AXIS} yAxisId="size" orientation="right" width={76} tickFormatter={format.bytes} />
      <Tooltip
        {...TOOLTIP}
        labelFormatter={(id) => `Checkpoint ${String(id)}`}
        formatter={(value, name) =>
          (name === STATE ? format.bytes : format.duration)(Number(value))
        }
      />
      <Legend />
      <Bar {...bar} name="Duration" dataKey="completed" fill="var(--accent)" />
      {history.some(({ status }) => status === "failed") && (
        <Bar {...bar} name="Failed after" dataKey="failed" fill="var(--bad)" minPointSize={0} />
      )}
      <Line
        name={STATE}
        yAxisId="size"
        dataKey="state"
        stroke="var(--second)"
        strokeWidth={2}
        dot={false}
        connectNulls
        isAnimationActive={false}
      />
    </ComposedChart>
  );
}
