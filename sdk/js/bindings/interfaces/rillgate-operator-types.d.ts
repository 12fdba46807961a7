declare module 'rillgate:operator/types@1.0.0' {
  /**
   * Many byte strings in one buffer. Item `i` is `data[ends[i - 1]..ends[i]]`; item 0 starts at
   * 0, and the last ends at the end of `data`.
   */
  export interface Blobs {
    data: Uint8Array,
    ends: Uint32Array,
  }
  /**
   * # Variants
   * 
   * ## `"event"`
   * 
   * The records' own time, which advances with the watermark.
   * ## `"processing"`
   * 
   * The wall clock.
   */
  export type Clock = "event" | "processing";
}
