import { useSyncExternalStore } from "react";

/** A value that lives outside React. */
export class Store<Value> {
  private readonly listeners = new Set<() => void>();

  constructor(private held: Value) {}

  get value(): Value {
    return this.held;
  }

  set(value: Value): void {
    this.held = value;
    for (const listener of this.listeners) listener();
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** A hook: the component is drawn again when the value changes. */
  use(): Value {
    return useSyncExternalStore(this.subscribe, () => this.held);
  }
}

/** A proxy may serve several clusters from one origin, each below its own path. */
export const STORAGE_PREFIX = `muster:${new URL(".", location.href).pathname}:`;

/** A text that outlasts the page, and is the same in every tab. */
export function storedText(name: string, fallback: string): Store<string> {
  const key = STORAGE_PREFIX + name;
  const store = new Store(localStorage.getItem(key) ?? fallback);
  store.subscribe(() => localStorage.setItem(key, store.value));
  addEventListener("storage", (event) => {
    if (event.key === key) store.set(event.newValue ?? fallback);
  });
  return store;
}
