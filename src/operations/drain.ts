import { ServerError } from "../base/errors.js";
import { isServing, type PeerState } from "../model/peer-view.js";
import { PEERS } from "../runtime/protocols/distro.js";
import { DRAIN } from "../runtime/protocols/drain.js";
import { RAFT } from "../runtime/protocols/raft.js";
import { acceptorsOf, countConnections } from "./node-questions.js";
import { replyWith } from "./reply-with.js";
import type { Services } from "./services.js";

export interface DrainSettings {
  drainMs: number;
  movesPerSecond: number;
}

export const STEP_MS = 100;
/** Clients are asked within this part of the time. The rest is for the last of them to go. */
const ASKING_SHARE = 0.75;
/** After this, stopping and letting the others elect is quicker than waiting. */
const HAND_OVER_MS = 3000;

export function pause({ clock }: Services, durationMs: number): Promise<void> {
  return new Promise((resolve) => clock.after(durationMs, resolve));
}

/** The other nodes that could take clients now. */
export async function servingPeers({ office }: Services): Promise<PeerState[]> {
  const { self, members } = await office.mailbox(PEERS).ask("view", undefined);
  return members.filter((member) => member.id !== self && isServing(member));
}

/** Returns how many were asked, which is fewer only when no more are left to ask. */
export async function moveClients(
  services: Services,
  count: number,
  to: string[],
  insist: boolean,
): Promise<number> {
  const acceptors = acceptorsOf(services);
  let asked = 0;
  // Even shares first, and then whoever has clients makes up for those that had too few.
  for (const share of [Math.ceil(count / acceptors.length), count]) {
    for (const clients of acceptors) {
      if (asked < count)
        asked += await clients.ask("move", { count: Math.min(share, count - asked), to, insist });
    }
  }
  return asked;
}

/**
 * Gives this node's work to the others. It fails readiness from the start, which also tells peers
 * to take over its heartbeats, and goes on serving each client until that one has gone.
 */
export class Drain {
  private state: "serving" | "draining" | "stopping" = "serving";
  private moving: Promise<void> | undefined;
  private handingOver: Promise<void> | undefined;

  constructor(
    private readonly services: Services,
    private readonly settings: DrainSettings,
  ) {
    // A drained node may win an election later.
    services.consensus.watch(() => this.shedLeadership());
    services.office.host(DRAIN, {
      drainToStop: (_nothing, reply) => void this.begin("stopping").then(() => reply.ok()),
      setDraining: (draining, reply) => replyWith(reply, this.setDraining(draining)),
    });
  }

  private async setDraining(draining: boolean): Promise<void> {
    const { status, log } = this.services;
    if (draining && (await servingPeers(this.services)).length === 0) {
      throw new ServerError("conflict", "no other node is up to take this one's clients");
    }
    if (this.state === "stopping") throw new ServerError("conflict", "the node is stopping");
    log.info({}, draining ? "draining, as an operator asked" : "serving again, as an operator asked");
    if (draining) {
      void this.begin("draining");
    } else {
      this.state = "serving";
      status.release("draining");
    }
  }

  private async begin(state: "draining" | "stopping"): Promise<void> {
    this.state = state;
    this.services.status.hold("draining");
    this.moving ??= this.sendClientsAway().finally(() => {
      this.moving = undefined;
    });
    this.shedLeadership();
    await Promise.all([this.moving, this.awaitHeir()]);
  }

  /** The heir may be stopping too, as when a whole cluster is. */
  private async awaitHeir(): Promise<void> {
    const { services } = this;
    for (let waitedMs = 0; waitedMs < HAND_OVER_MS; waitedMs += STEP_MS) {
      if ((await servingPeers(services)).length === 0 || !this.handingOver) return;
      await pause(services, STEP_MS);
    }
  }

  private async sendClientsAway(): Promise<void> {
    const { services, settings } = this;
    let left = await countConnections(services);
    const perSecond = Math.max(settings.movesPerSecond, (1000 * left) / (settings.drainMs * ASKING_SHARE));
    const deadlineMs = services.clock.monotonicMs() + settings.drainMs;
    let allowance = 1;
    while (left > 0 && this.state !== "serving") {
      const to = (await servingPeers(services)).map(({ address }) => address);
      if (this.state === "stopping" && (to.length === 0 || services.clock.monotonicMs() > deadlineMs)) return;
      if (to.length > 0) await moveClients(services, Math.floor(allowance), to, true);
      allowance = (allowance % 1) + (perSecond * STEP_MS) / 1000;
      await pause(services, STEP_MS);
      left = await countConnections(services);
    }
  }

  private shedLeadership(): void {
    this.handingOver ??= this.handOver().finally(() => {
      this.handingOver = undefined;
    });
  }

  private async handOver(): Promise<void> {
    const { office, consensus } = this.services;
    const raft = office.mailbox(RAFT);
    while (this.state !== "serving" && consensus.view?.role === "leader") {
      const [serving, { followers, members }] = await Promise.all([
        servingPeers(this.services),
        raft.ask("status", null),
      ]);
      const [heir] = followers
        .filter(({ id, reachable }) => reachable && serving.some((peer) => peer.id === id))
        .filter(({ id }) => members.some((member) => member.id === id && member.voter))
        .sort((a, b) => b.matchIndex - a.matchIndex);
      if (!heir && this.state === "stopping") return;
      // A leader that was just elected has yet to hear from its followers, and no new view tells when it has.
      if (!heir) await pause(this.services, STEP_MS);
      else await raft.ask("transferLeadership", { to: heir.id }).catch(() => pause(this.services, STEP_MS));
    }
  }
}
