/** One sample for each count, with the count's name as the label's value. */
export function byLabel(label: string, counts: Record<string, number>): [Record<string, string>, number][] {
  return Object.entries(counts).map(([name, count]) => [{ [label]: name }, count]);
}
