const MIB = 2 ** 20;

/**
 * Every timeout is counted in ticks, and a stalled thread sees a single one. So a node that was
 * starved of CPU reads what its peers sent before it judges them.
 */
export const TICK_MS = 100;
/** A follower campaigns after this many ticks without a leader, plus a random few. */
export const ELECTION_TICKS = 8;
export const ELECTION_SPREAD_TICKS = 4;
/** A peer that has been silent for this long is unreachable, and a leader cut off for this long resigns. */
export const SILENCE_TICKS = 15;
/** How long a request waits for a leader: longer than an election, and well within the SDKs' 3 s. */
export const PATIENCE_TICKS = 15;
/** A wait for something large gets a tick more for each of these, which allows for a link of 1 MB/s. */
export const BYTES_PER_TICK = 100_000;

/** Sizes count `ENTRY_OVERHEAD_BYTES` for each entry. A simulator shrinks them to reach every edge. */
export interface RaftLimits {
  /** Entries in one message to a follower or to the state thread. A larger entry travels alone. */
  batchBytes: number;
  /** Sent to one follower and not yet acknowledged. */
  windowBytes: number;
  /** Accepted and not yet committed. Past it, writes are refused. */
  uncommittedBytes: number;
  /** Applied entries kept in memory, so that a follower that was briefly away needs no snapshot. */
  retainedBytes: number;
  /** Log applied since the last snapshot that calls for the next one. */
  snapshotAfterBytes: number;
  /** The most log that is kept for a slow follower, and the most that may be waiting for a snapshot. */
  logBytes: number;
}

/** About what the objects of an entry take on the heap. */
export const ENTRY_OVERHEAD_BYTES = 200;

export const DEFAULT_LIMITS: RaftLimits = {
  batchBytes: MIB / 2,
  windowBytes: 4 * MIB,
  uncommittedBytes: 64 * MIB,
  retainedBytes: 32 * MIB,
  snapshotAfterBytes: 32 * MIB,
  logBytes: 256 * MIB,
};

/**
 * The limits for a Raft thread with this much heap. A log of small entries takes nearly its whole
 * counted size from the heap, so it may have half, or a slow follower would run its leader out of memory.
 */
export function limitsWithin(heapBytes: number, snapshotAfterBytes: number): RaftLimits {
  const logBytes = Math.min(DEFAULT_LIMITS.logBytes, heapBytes / 2);
  const retainedBytes = Math.min(snapshotAfterBytes, logBytes / 2);
  return { ...DEFAULT_LIMITS, logBytes, retainedBytes, snapshotAfterBytes };
}
