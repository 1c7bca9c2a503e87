import { wildcardMatcher } from "./wildcard.js";

interface Entry<Value> {
  matches(name: string): boolean;
  value: Value;
}

/** The patterns with this many characters before their first `*` and after their last, by those characters. */
interface Shape<Value> {
  startLength: number;
  endLength: number;
  entries: Map<string, Entry<Value>[]>;
}

function endsOf(text: string, { startLength, endLength }: Shape<unknown>): string {
  return text.slice(0, startLength) + text.slice(text.length - endLength);
}

/**
 * A value for each pattern, in which "*" stands for any text. A name is held only against the patterns that
 * begin and end as it does, so those like `*text*` are the only ones that all have to be tried.
 */
export class PatternIndex<Value> {
  private readonly exact = new Map<string, Value>();
  private readonly wild = new Map<string, Value>();
  private readonly shapes: Shape<Value>[] = [];

  /** The pattern's value, which is made if it has none. */
  at(pattern: string, make: () => Value): Value {
    const values = pattern.includes("*") ? this.wild : this.exact;
    let value = values.get(pattern);
    if (value === undefined) {
      value = make();
      values.set(pattern, value);
      if (values === this.wild) this.file(pattern, value);
    }
    return value;
  }

  /** Whether the value of any pattern that covers the name passes the test. */
  some(name: string, test: (value: Value) => boolean): boolean {
    const exact = this.exact.get(name);
    if (exact !== undefined && test(exact)) return true;
    for (const shape of this.shapes) {
      if (shape.startLength + shape.endLength > name.length) continue;
      const alike = shape.entries.get(endsOf(name, shape));
      if (alike?.some(({ matches, value }) => matches(name) && test(value))) return true;
    }
    return false;
  }

  private file(pattern: string, value: Value): void {
    const startLength = pattern.indexOf("*");
    const endLength = pattern.length - 1 - pattern.lastIndexOf("*");
    let shape = this.shapes.find((one) => one.startLength === startLength && one.endLength === endLength);
    if (!shape) {
      shape = { startLength, endLength, entries: new Map() };
      this.shapes.push(shape);
    }
    const ends = endsOf(pattern, shape);
    const alike = shape.entries.get(ends) ?? [];
    alike.push({ matches: wildcardMatcher(pattern), value });
    shape.entries.set(ends, alike);
  }
}
