import { Counter, Gauge, type Registry } from "prom-client";

type Labels = Record<string, string>;

/** Actors keep plain numbers, which are read only when scraped, so counting costs a request nothing. */
type Read = () => number | Iterable<[Labels, number]>;

function samples(read: Read): Iterable<[Labels, number]> {
  const value = read();
  return typeof value === "number" ? [[{}, value]] : value;
}

/** Samples from several threads with the same labels are added up. */
export function gauge(
  registry: Registry,
  name: string,
  help: string,
  read: Read,
  labelNames: string[] = [],
): void {
  new Gauge({
    name,
    help,
    labelNames,
    registers: [registry],
    collect(): void {
      this.reset();
      for (const [labels, value] of samples(read)) this.set(labels, value);
    },
  });
}

export function counter(
  registry: Registry,
  name: string,
  help: string,
  read: Read,
  labelNames: string[] = [],
): void {
  new Counter({
    name,
    help,
    labelNames,
    registers: [registry],
    collect(): void {
      this.reset();
      for (const [labels, value] of samples(read)) this.inc(labels, value);
    },
  });
}
