import type { JSX, ReactNode } from "react";
import { Link } from "react-router";

import { Sentence } from "../parts/Sentence";
import { useCheckpoint, useHistory } from "./checkpointQueries";
import { useJob } from "./JobFrame";

const RECENT_CHECKPOINTS = 10;
const SLOW_CHECKPOINT_MS = 1000;

/** What holds the job back, each in a sentence with a link to the details. */
export function Findings(): JSX.Element {
  const { bottleneck, watermark_holder, status } = useJob();
  return (
    <>
      {bottleneck && <Finding label="Bottleneck" to={`nodes/${bottleneck.node}`} of={bottleneck} />}
      {watermark_holder && (
        <Finding label="Watermark" to={`nodes/${watermark_holder.node}`} of={watermark_holder} />
      )}
      {status === "running" && <TroubledCheckpoint />}
    </>
  );
}

function TroubledCheckpoint(): ReactNode {
  const recent = useHistory({ limit: RECENT_CHECKPOINTS }).data?.history;
  const troubled = recent?.find(
    (entry) => entry.status === "failed" || entry.duration_ms >= SLOW_CHECKPOINT_MS,
  );
  return troubled && <CheckpointFinding id={troubled.id} />;
}

function CheckpointFinding({ id }: { id: number }): ReactNode {
  const { data } = useCheckpoint(id);
  return data && <Finding label={`Checkpoint ${id}`} to={`checkpoints/${id}`} of={data} />;
}

interface FindingProps {
  label: string;
  to: string;
  of: { explanation: string };
}

function Finding({ label, to, of }: FindingProps): JSX.Element {
  return (
    <p className="message">
      <Link to={to}>{label}</Link>: <Sentence text={of.explanation} />
    </p>
  );
}
