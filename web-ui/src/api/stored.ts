import { useSyncExternalStore } from "react";

/** A text that the browser keeps, and that all its tabs share. */
export class Stored {
  private readonly key: string;

  constructor(name: string) {
    this.key = `rillgate.${name}`;
  }

  readonly get = (): string => localStorage.getItem(this.key) ?? "";

  set(text: string): void {
    localStorage.setItem(this.key, text);
    dispatchEvent(new StorageEvent("storage"));
  }
}

function subscribe(changed: () => void): () => void {
  addEventListener("storage", changed);
  return () => removeEventListener("storage", changed);
}

export function useStored(stored: Stored): string {
  return useSyncExternalStore(subscribe, stored.get);
}
