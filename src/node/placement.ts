import assert from "node:assert";
import { acceptorThread } from "../runtime/protocols/thread.js";
import type { Host } from "./hosts/host.js";
import type { Settings } from "./settings/resolve.js";

export const MAIN = "main";

/**
 * Which thread hosts which actor. Raft has one to itself, so that heavy naming work cannot delay a
 * heartbeat. An actor that exists once per thread is not listed: its address ends in `@thread`.
 */
const THREAD_OF_ACTOR: Record<string, string> = {
  supervisor: MAIN,
  raft: "raft",
  replica: "state",
  naming: "state",
  config: "state",
};

interface ThreadKind {
  /** Imported on that thread only, as each module costs start-up time and memory on every thread that loads it. */
  load(): Promise<Host>;
  /** The part of the node's memory that heaps of this kind may grow to, together. */
  heapShare: number;
}

/** In the order of stopping: first no more requests, last no more log. */
const THREAD_KINDS = {
  acceptor: {
    load: async (): Promise<Host> => (await import("./hosts/acceptor.js")).hostAcceptor,
    heapShare: 0.25,
  },
  state: { load: async (): Promise<Host> => (await import("./hosts/state.js")).hostState, heapShare: 0.45 },
  raft: { load: async (): Promise<Host> => (await import("./hosts/raft.js")).hostRaft, heapShare: 0.1 },
} satisfies Record<string, ThreadKind>;

export interface Thread {
  name: string;
  kind: keyof typeof THREAD_KINDS;
  /** Among the threads of its kind. */
  index: number;
  /** The worker that runs it: its own, unless the placement is "single". */
  worker: string;
  heapMb: number;
}

const SHARED_WORKER = "node";
/** The least has room for the costliest single request that the limits allow. */
const HEAP_MB = { least: 192, most: 8192 };

export function threadsOf({ acceptors, placement, memoryMb }: Settings): Thread[] {
  return (Object.keys(THREAD_KINDS) as Thread["kind"][]).flatMap((kind) => {
    const names =
      kind === "acceptor" ? Array.from({ length: acceptors }, (_, index) => acceptorThread(index)) : [kind];
    const shareMb = Math.floor((memoryMb * THREAD_KINDS[kind].heapShare) / names.length);
    const heapMb = Math.min(HEAP_MB.most, Math.max(HEAP_MB.least, shareMb));
    return names.map((name, index) => ({
      name,
      kind,
      index,
      worker: placement === "single" ? SHARED_WORKER : name,
      heapMb,
    }));
  });
}

export function loadHost({ kind }: Thread): Promise<Host> {
  return THREAD_KINDS[kind].load();
}

/** Finds the worker to which a post office must send an address's mail. */
export function router({ placement }: Settings): (address: string) => string {
  return (address) => {
    const thread = THREAD_OF_ACTOR[address] ?? address.split("@")[1];
    assert(thread, `no thread hosts ${address}`);
    return placement === "single" && thread !== MAIN ? SHARED_WORKER : thread;
  };
}
