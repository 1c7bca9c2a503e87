export async function metricsOf(address: string): Promise<string> {
  return (await fetch(`http://${address}/nacos/actuator/prometheus`)).text();
}

/** Each sample of a metric. `line` has its labels. */
export function samplesOf(metrics: string, name: string): { line: string; value: number }[] {
  return metrics
    .split("\n")
    .filter((line) => line.startsWith(`${name}{`) || line.startsWith(`${name} `))
    .map((line) => ({ line, value: Number(line.slice(line.lastIndexOf(" "))) }));
}
