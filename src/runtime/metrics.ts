type Labels = Record<string, string>;

/** Actors keep plain numbers, which are read only when scraped, so counting costs a request nothing. */
type Read = () => number | Iterable<[Labels, number]>;

interface Sample {
  labels: Labels;
  value: number;
  metricName?: string;
}

/** The form that prom-client aggregates. Samples from several threads with the same labels are added up. */
export interface MetricFamily {
  name: string;
  help: string;
  type: "gauge" | "counter" | "histogram";
  aggregator: "sum";
  values: Sample[];
}

/** One thread's metrics. Only the thread that answers a scrape loads prom-client, which takes 7 MB on each. */
export type Metrics = (() => MetricFamily)[];

function family(name: string, help: string, type: MetricFamily["type"], values: Sample[]): MetricFamily {
  return { name, help, type, aggregator: "sum", values };
}

function samples(read: Read): Sample[] {
  const found = read();
  if (typeof found === "number") return [{ labels: {}, value: found }];
  return Array.from(found, ([labels, value]) => ({ labels, value }));
}

export function gauge(metrics: Metrics, name: string, help: string, read: Read): void {
  metrics.push(() => family(name, help, "gauge", samples(read)));
}

export function counter(metrics: Metrics, name: string, help: string, read: Read): void {
  metrics.push(() => family(name, help, "counter", samples(read)));
}

export const LATENCY_SECONDS = [0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10];

/** One histogram for each value of a label, made when it is first seen. Returns the function that records. */
export function histograms(
  metrics: Metrics,
  name: string,
  help: string,
  bounds: number[],
  label?: string,
): (labelValue: string, value: number) => void {
  /** A count for each bound and one for the rest, and then the sum. */
  const series = new Map<string, Float64Array>();
  const sumAt = bounds.length + 1;
  const add = (labelValue: string): Float64Array => {
    const cells = new Float64Array(sumAt + 1);
    series.set(labelValue, cells);
    return cells;
  };
  if (!label) add("");
  const samplesOf = ([labelValue, cells]: [string, Float64Array]): Sample[] => {
    const labels = label ? { [label]: labelValue } : {};
    let count = 0;
    const buckets = [...bounds, "+Inf"].map((bound, at) => {
      count += cells[at] as number;
      return { metricName: `${name}_bucket`, labels: { ...labels, le: String(bound) }, value: count };
    });
    const sum = { metricName: `${name}_sum`, labels, value: cells[sumAt] as number };
    return [...buckets, sum, { metricName: `${name}_count`, labels, value: count }];
  };
  metrics.push(() => family(name, help, "histogram", [...series].flatMap(samplesOf)));
  return (labelValue, value) => {
    const cells = series.get(labelValue) ?? add(labelValue);
    let at = 0;
    while (at < bounds.length && value > (bounds[at] as number)) at++;
    (cells[at] as number)++;
    (cells[sumAt] as number) += value;
  };
}

export function histogram(
  metrics: Metrics,
  name: string,
  help: string,
  bounds: number[],
): (value: number) => void {
  const observe = histograms(metrics, name, help, bounds);
  return (value) => observe("", value);
}
