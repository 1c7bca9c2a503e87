import type { NodeId } from "../model/member.js";
import { REPORT } from "./cluster.js";
import { moveClients, pause, STEP_MS, servingPeers } from "./drain.js";
import { askMembers, countConnections } from "./node-questions.js";
import type { Services } from "./services.js";

export interface RebalanceSettings {
  rebalanceMs: number;
  movesPerSecond: number;
}

export interface Load {
  address: string;
  connections: number;
}

const LOOK_MS = 500;
const MOST_ROUNDS = 10;
/** A move costs a client a reconnection, which is not worth it for a small gain. */
const TOLERATED = { share: 0.1, connections: 4 };
/** Less progress means that these clients cannot or will not go elsewhere. */
const LEAST_PROGRESS = 0.25;

/** One address for each client that should leave: each goes to whichever node has the fewest by then. */
export function planMoves(own: number, others: readonly Load[]): string[] {
  const mean = others.reduce((sum, { connections }) => sum + connections, own) / (others.length + 1);
  const excess = Math.floor(own - mean);
  if (excess <= Math.max(TOLERATED.connections, mean * TOLERATED.share)) return [];
  const loads = others.map((load) => ({ ...load }));
  return Array.from({ length: excess }, () => {
    const lightest = loads.reduce((least, load) => (load.connections < least.connections ? load : least));
    lightest.connections++;
    return lightest.address;
  });
}

/**
 * SDKs stay where they are for good, so a node that returns or joins would stay empty. Each node that
 * sees one come asks its surplus to move, in a few rounds. At other times nobody is disturbed.
 */
export class Rebalancer {
  private roundsLeft = 0;
  private nextRoundAtMs = 0;
  private connectionsToGetUnder = Number.POSITIVE_INFINITY;

  constructor(
    private readonly services: Services,
    private readonly settings: RebalanceSettings,
  ) {}

  async run(): Promise<never> {
    const { services, settings } = this;
    let known: NodeId[] | undefined;
    for (;;) {
      await pause(services, LOOK_MS);
      const peers = await servingPeers(services);
      if (peers.some(({ id }) => known?.includes(id) === false)) {
        this.roundsLeft = MOST_ROUNDS;
        this.connectionsToGetUnder = Number.POSITIVE_INFINITY;
        this.nextRoundAtMs = services.clock.monotonicMs() + settings.rebalanceMs;
      }
      known = services.status.heldBy ? undefined : peers.map(({ id }) => id);
      if (known && this.roundsLeft > 0 && services.clock.monotonicMs() >= this.nextRoundAtMs) {
        this.roundsLeft = (await this.round(peers)) ? this.roundsLeft - 1 : 0;
        this.nextRoundAtMs = services.clock.monotonicMs() + settings.rebalanceMs;
      }
    }
  }

  /** Returns whether another round may help. */
  private async round(peers: { id: NodeId; address: string }[]): Promise<boolean> {
    const { services, settings } = this;
    const reports = await askMembers(services, peers, REPORT, null);
    const own = await countConnections(services);
    const loads = peers.flatMap(({ address }, at) =>
      reports[at]?.state === "up" ? [{ address, connections: reports[at].connections }] : [],
    );
    const plan = planMoves(own, loads);
    if (plan.length === 0 || own > this.connectionsToGetUnder) return false;
    services.log.info({ connections: own, moving: plan.length }, "asking clients to move to less busy nodes");
    this.connectionsToGetUnder = own - plan.length * LEAST_PROGRESS;
    const batch = Math.ceil((settings.movesPerSecond * STEP_MS) / 1000);
    while (plan.length > 0 && !services.status.heldBy) {
      const to = plan.splice(0, batch);
      await moveClients(services, to.length, to, false);
      await pause(services, (1000 * batch) / settings.movesPerSecond);
    }
    return true;
  }
}
