/// <reference path="./rillgate-operator-types.d.ts" />
declare module 'rillgate:operator/state@1.0.0' {
  export function getValues(state: number, keys: Uint32Array): Lookup;
  export function putValues(state: number, keys: Uint32Array, values: Blobs): void;
  /**
   * Appends `items[i]` to the list of `keys[i]`.
   */
  export function appendItems(state: number, keys: Uint32Array, items: Blobs): void;
  export function getEntries(state: number, keys: Uint32Array, names: Blobs): Lookup;
  export function putEntries(state: number, keys: Uint32Array, names: Blobs, values: Blobs): void;
  export function removeEntries(state: number, keys: Uint32Array, names: Blobs): void;
  /**
   * Reads a list in the order of appending, or a map in no promised order. An entry that is
   * written or removed between two pages may or may not be seen; every other is seen once.
   */
  export function readPage(state: number, key: number, after: Uint8Array | undefined): Page;
  /**
   * Removes each key's value, whole list or whole map.
   */
  export function clear(state: number, keys: Uint32Array): void;
  export type Blobs = import('rillgate:operator/types@1.0.0').Blobs;
  /**
   * One answer per question, in order. Where `found` is 0, the value is empty.
   */
  export interface Lookup {
    found: Uint8Array,
    values: Blobs,
  }
  /**
   * A part of a list or a map. It may be empty although more follows.
   */
  export interface Page {
    /**
     * The entries' names. A list has none.
     */
    names: Blobs,
    values: Blobs,
    /**
     * Where to go on, unless this is the last page. Valid until the call ends.
     */
    next?: Uint8Array,
  }
}
