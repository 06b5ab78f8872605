import { useLayoutEffect, useState } from "preact/hooks";

/** A value that the whole page shares. */
export class Shared<T> {
  readonly listeners = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of this.listeners) listener(value);
  }
}

/** Its present value. The component is rendered again when that changes. */
export function useShared<T>(shared: Shared<T>): T {
  const [, setValue] = useState(shared.value);
  useLayoutEffect(() => {
    shared.listeners.add(setValue);
    setValue(shared.value);
    return () => void shared.listeners.delete(setValue);
  }, [shared]);
  return shared.value;
}
