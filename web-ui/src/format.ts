/** Figures in words. What is unknown is a dash. */

const UNKNOWN = "–";
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function count(value: number): string {
  return whole.format(value);
}

export function compact(value: number): string {
  return short.format(value);
}

export function rate(perSecond: number): string {
  return `${compact(perSecond < 0.05 ? 0 : perSecond)}/s`;
}

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

export function bytes(value: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(value, 1)) / 10));
  const unit = ["B", "KiB", "MiB", "GiB", "TiB"][power];
  return `${(value / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${unit}`;
}

/** What a source has yet to read. */
export function lag({ unread, unit }: { unread: number; unit: string }): string {
  return unit === "bytes" ? bytes(unread) : count(unread);
}

export function duration(ms: number | null | undefined): string {
  if (ms == null) return UNKNOWN;
  const size = Math.abs(ms);
  if (size < 10) return `${Number(ms.toFixed(2))} ms`;
  if (size < 1000) return `${Math.round(ms)} ms`;
  if (size < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  if (size < 7_200_000) return `${Math.round(ms / 60_000)} min`;
  if (size < 172_800_000) return `${Math.round(ms / 3_600_000)} h`;
  return `${count(ms / 86_400_000)} days`;
}

/** All times are in UTC, as a job's output is. */
export function time(rfc3339: string | null | undefined): string {
  return rfc3339?.replace("T", " ").replace(/(\.\d+)?Z$/, "") ?? UNKNOWN;
}

export function clock(rfc3339: string): string {
  return time(rfc3339).slice(-8);
}
