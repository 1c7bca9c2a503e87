import type { Piscina } from "piscina";
import { type Carrier, Peers } from "../../actors/distro-peers.js";
import { type Outcome, ServerError } from "../../base/errors.js";
import { packCallData, unpackCallData } from "../../peers/call-data.js";
import { CALLS } from "../../runtime/protocols/distro.js";
import type { HostContext, Hosted } from "./host.js";
import { peerCredentials } from "./peer-credentials.js";

const ENTRY = new URL("../../../workers/distro.js", import.meta.url).href;
/** One thread encodes for about this many acceptors at full load. */
const ACCEPTORS_PER_THREAD = 4;

async function openPool(acceptors: number): Promise<Piscina> {
  const { Piscina } = await import("piscina");
  const threads = Math.ceil(acceptors / ACCEPTORS_PER_THREAD);
  const pool = new Piscina({
    filename: ENTRY,
    minThreads: threads,
    maxThreads: threads,
    // A task mostly waits for its peer. `Peers` bounds how many there are.
    concurrentTasksPerWorker: 2 ** 16,
    // Waiting on atomics would stop the worker's event loop, and its links with it.
    atomics: "disabled",
    recordTiming: false,
    resourceLimits: { maxYoungGenerationSizeMb: 8 },
  });
  return pool.on("error", (error) => {
    throw error;
  });
}

/** The pool starts with the first call, so a node without peers has none. */
export function hostPeers({ world, settings, consensus }: HostContext): Hosted & { peers: Peers } {
  let pool: Promise<Piscina> | undefined;
  let stopped = false;
  const carry: Carrier = (address, question, done) => {
    if (stopped) return;
    pool ??= openPool(settings.acceptors);
    const { view } = consensus();
    const credentials = {
      identity: { nodeId: view?.nodeId, clusterId: view?.clusterId, address: settings.advertise },
      ...peerCredentials(settings),
    };
    void pool
      .then((workers) => workers.run({ call: { address, ...question }, credentials }))
      .then(
        (answer: Outcome<Uint8Array>) => done(answer.ok ? unpackCallData(answer.value) : answer),
        (error: unknown) => {
          if (!stopped) throw error;
        },
      );
  };
  const peers = new Peers(world, carry);
  world.office.host(CALLS, {
    called: ({ from, handler, data }, reply) => {
      const asked = unpackCallData(data);
      if (!asked.ok) throw ServerError.from(asked.failure);
      peers.answer(from, handler, asked.value, {
        ok(value): void {
          try {
            reply.ok(packCallData(value));
          } catch (error) {
            if (!(error instanceof ServerError)) throw error;
            reply.fail(error);
          }
        },
        fail: (failure) => reply.fail(failure),
      });
    },
  });
  return {
    peers,
    async stop(): Promise<void> {
      stopped = true;
      await (await pool)?.destroy();
    },
  };
}
