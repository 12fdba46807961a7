/**
 * Many byte strings in one buffer. Crossing between text and bytes costs much per call and little
 * per byte, so a buffer of ASCII crosses whole.
 */

import type { Blobs } from "rillgate:operator/types@1.0.0";
import { Mismatch } from "./errors.js";

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const encoder = new TextEncoder();

/** A buffer is handed to the host at about this size. */
export const FLUSH_LENGTH = 1 << 20;

function decode(bytes: Uint8Array): string | undefined {
  try {
    return bytes.length === 0 ? "" : decoder.decode(bytes);
  } catch {
    return undefined;
  }
}

/** Ranges of a buffer, as text. */
export class TextReader {
  private readonly ascii: string | undefined;

  constructor(private readonly data: Uint8Array) {
    const whole = decode(data);
    this.ascii = whole?.length === data.length ? whole : undefined;
  }

  range(start: number, end: number): string {
    if (this.ascii !== undefined) return this.ascii.substring(start, end);
    const text = decode(this.data.subarray(start, end));
    if (text === undefined) throw new Mismatch("the text is not UTF-8");
    return text;
  }
}

export class BlobReader extends TextReader {
  readonly ends: Uint32Array;

  constructor({ data, ends }: Blobs) {
    super(data);
    this.ends = ends;
  }

  text(index: number): string {
    return this.range(index === 0 ? 0 : this.ends[index - 1]!, this.ends[index]!);
  }
}

/** The bindings' arrays are of another realm, so a mere slice is no `instanceof Uint8Array`. */
export function copyBlob({ data, ends }: Blobs, index: number): Uint8Array {
  return new Uint8Array(data.subarray(index === 0 ? 0 : ends[index - 1], ends[index]));
}

export function packTexts(texts: readonly string[]): Blobs {
  const whole = texts.join("");
  const data = encoder.encode(whole);
  if (data.length !== whole.length) return packBlobs(texts);
  const ends = new Uint32Array(texts.length);
  for (let index = 0, end = 0; index < texts.length; index++) {
    ends[index] = end += texts[index]!.length;
  }
  return { data, ends };
}

export function packBlobs(blobs: readonly (string | Uint8Array)[]): Blobs {
  const parts = blobs.map((blob) => (typeof blob === "string" ? encoder.encode(blob) : blob));
  const data = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  const ends = new Uint32Array(parts.length);
  let end = 0;
  parts.forEach((part, index) => {
    data.set(part, end);
    ends[index] = end += part.length;
  });
  return { data, ends };
}
