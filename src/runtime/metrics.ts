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

/** Returns the function that records one observation. */
export function histogram(
  metrics: Metrics,
  name: string,
  help: string,
  bounds: number[],
): (value: number) => void {
  const buckets = bounds.map((bound) => ({ bound, count: 0 }));
  let count = 0;
  let sum = 0;
  const sample = (suffix: string, value: number, labels: Labels = {}): Sample => ({
    metricName: `${name}_${suffix}`,
    labels,
    value,
  });
  metrics.push(() =>
    family(name, help, "histogram", [
      ...buckets.map((bucket) => sample("bucket", bucket.count, { le: String(bucket.bound) })),
      sample("bucket", count, { le: "+Inf" }),
      sample("sum", sum),
      sample("count", count),
    ]),
  );
  return (value) => {
    for (const bucket of buckets) if (value <= bucket.bound) bucket.count++;
    count++;
    sum += value;
  };
}
