import type { Numbers } from "./settings.js";
import type { Shard } from "./shard.js";

/** Does one operation, and rejects if it failed. A lane is never called while its last call is pending. */
export type Lane = () => Promise<unknown>;

export interface Load {
  lanes: Lane[];
  /** Reads everything back from every node, and rejects with what is wrong. */
  verify(): Promise<void>;
  /** Called every few seconds while a run waits for its time to start, for data that would expire. */
  keepAlive?(): Promise<void>;
}

export interface Workload {
  summary: string;
  defaults?: Partial<Numbers>;
  /** Each lane runs one time, all at once and with no warm-up. The figure of interest is the elapsed time. */
  once?: boolean;
  /** Untimed quiet before each operation, so that a server does not take the changes for churn. */
  pauseMs?: number;
  /** For a workload that cannot be split into independent shards. */
  oneThread?: boolean;
  /** Its connections use the stream lane and deltas, which only Muster offers. */
  streamLane?: boolean;
  /** Runs on each generator thread, untimed. */
  prepare(shard: Shard): Promise<Load>;
}

/** The item at a position that wraps around. */
export function cycle<Item>(items: readonly Item[], position: number): Item {
  return items[position % items.length] as Item;
}

export function times<Item>(count: number, make: (index: number) => Item): Item[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** For reads, which may race: each lane has one client, and goes round all the items. */
export function readLanes<Client, Item>(
  laneCount: number,
  clients: Client[],
  items: Item[],
  read: (client: Client, item: Item) => Promise<unknown>,
): Lane[] {
  return times(laneCount, (index) => {
    const client = cycle(clients, index);
    let turn = index;
    return () => read(client, cycle(items, turn++));
  });
}

/** Deals operations out to lanes, each of which takes its own in turn, so that two writes to a key never race. */
export function deal(operations: Lane[], laneCount: number): Lane[] {
  const hands = times<Lane[]>(Math.min(laneCount, operations.length), () => []);
  for (const [index, operation] of operations.entries()) cycle(hands, index).push(operation);
  return hands.map((hand) => {
    let turn = 0;
    return () => cycle(hand, turn++)();
  });
}
