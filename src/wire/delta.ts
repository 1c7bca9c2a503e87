/** docs/stream-lane.md describes deltas for those who implement them. */
export const DELTAS = { ability: "musterDeltas", push: "NotifySubscriberDeltaRequest" } as const;

/** In a delta, `[start, count]` stands for that many hosts of the list that it is based on. */
export type Run = [start: number, count: number];

/** Only the start of a host reads so: within a string the quotes would be escaped, and metadata holds no object. */
const OPENING = '{"instanceId":"';

/** Without their openings and closing braces. As Latin-1, which carries any bytes and is the quickest to compare. */
function hostsIn(list: Uint8Array): string[] {
  const bytes = Buffer.from(list.buffer, list.byteOffset, list.length);
  const text = bytes.toString("latin1", "[".length + OPENING.length, list.length - "}]".length);
  return text ? text.split(`},${OPENING}`) : [];
}

/** Its id and address. Hashing whole hosts would hold the thread several times as long. */
const nameOf = (host: string): string => host.slice(0, host.indexOf(',"weight":'));

/** Takes two results of `encodeHosts`. Gives the second with runs in place of the hosts that the first has too. */
export function encodeDelta(base: Uint8Array, list: Uint8Array): Buffer {
  const held = hostsIn(base);
  const places = new Map(held.map((host, place) => [nameOf(host), place]));
  const items: (string | Run)[] = [];
  for (const host of hostsIn(list)) {
    const last = items.at(-1);
    if (Array.isArray(last) && held[last[0] + last[1]] === host) {
      last[1]++;
      continue;
    }
    const place = places.get(nameOf(host));
    items.push(place !== undefined && held[place] === host ? [place, 1] : `${OPENING}${host}}`);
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
