import type { JSX, ReactNode } from "react";

import * as format from "../format";

const TONES: Record<string, string> = {
  running: "good",
  completed: "good",
  finished: "calm",
  starting: "warn",
  stopping: "warn",
  restarting: "warn",
  in_progress: "warn",
  warn: "warn",
  failed: "bad",
  error: "bad",
};

/** The status of a job or a checkpoint, or the level of a line. */
export function Badge({ word }: { word: string }): JSX.Element {
  return <span className={`badge ${TONES[word] ?? ""}`}>{word.replace("_", " ")}</span>;
}

export function Stat({ label, children }: { label: string; children: ReactNode }): JSX.Element {
  return (
    <div className="stat">
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/** A share of time. Much of it is `tone`. */
export function Meter({ share, tone }: { share: number; tone: "warn" | "bad" }): JSX.Element {
  return (
    <span className="meter">
      <span className="track">
        <span className={share > 0.5 ? tone : undefined} style={{ width: format.percent(share) }} />
      </span>
      {format.percent(share)}
    </span>
  );
}

/** A count that had better be zero. */
export function Trouble({ count }: { count: number }): JSX.Element {
  return <span className={count > 0 ? "trouble" : undefined}>{format.count(count)}</span>;
}
