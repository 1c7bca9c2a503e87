/** docs/stream-lane.md describes deltas for those who implement them. */
export const DELTAS = { ability: "musterDeltas", push: "NotifySubscriberDeltaRequest" } as const;

/** In a delta, `[start, count]` stands for that many hosts of the list that it is based on. */
export type Run = [start: number, count: number];

/** Only the start of a host reads so: within a string the quotes would be escaped, and metadata holds no object. */
const BETWEEN_HOSTS = /(?<=\}),(?=\{"instanceId":")/;

/** As Latin-1, which carries any bytes unchanged and is the quickest to make and compare. */
function hostsIn(list: Uint8Array): string[] {
  const text = Buffer.from(list.buffer, list.byteOffset, list.length).toString("latin1", 1, list.length - 1);
  return text ? text.split(BETWEEN_HOSTS) : [];
}

/** Takes two results of `encodeHosts`. Gives the second with runs in place of the hosts that the first has too. */
export function encodeDelta(base: Uint8Array, list: Uint8Array): Buffer {
  const places = new Map(hostsIn(base).map((host, place) => [host, place]));
  const items: (string | Run)[] = [];
  for (const host of hostsIn(list)) {
    const place = places.get(host);
    const last = items.at(-1);
    if (place === undefined) items.push(host);
    else if (Array.isArray(last) && last[0] + last[1] === place) last[1]++;
    else items.push([place, 1]);
  }
  return Buffer.from(`[${items.map((item) => (Array.isArray(item) ? `[${item}]` : item))}]`, "latin1");
}

/** Undefined if a run is not within the base. */
export function applyDelta<Host>(base: readonly Host[], items: readonly (Host | Run)[]): Host[] | undefined {
  const hosts: Host[] = [];
  for (const item of items) {
    if (!Array.isArray(item)) {
      hosts.push(item);
      continue;
    }
    const [start, count] = item;
    if (!(Number.isInteger(start) && start >= 0 && start + count <= base.length)) return undefined;
    for (let place = start; place < start + count; place++) hosts.push(base[place] as Host);
  }
  return hosts;
}
