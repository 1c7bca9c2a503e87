import { crc32 } from "node:zlib";
import { every, type Timer } from "../base/clock.js";
import type { Probe } from "../model/health-check.js";
import type { NodeId } from "../model/member.js";
import type { ServiceKey } from "../model/service.js";
import type { HealthChange, NamingCommand } from "../model/service-settings.js";
import {
  type Check,
  type CheckedService,
  HealthCheckRounds,
  type RoundsSettings,
} from "../probes/health-check-rounds.js";
import type { ConsensusClient } from "../runtime/consensus-client.js";
import { RAFT } from "../runtime/protocols/raft.js";
import type { Surroundings } from "../runtime/surroundings.js";

export interface HealthCheckWiring {
  consensus: ConsensusClient;
  probe: Probe;
  services(): ReadonlyMap<ServiceKey, CheckedService>;
  switchedOn(): boolean;
}

const BATCH_CHANGES = 1000;

function changeOf({ service, instance: { ip, port, cluster, healthy } }: Check): HealthChange {
  return { service, address: { ip, port, cluster }, healthy: !healthy };
}

/**
 * Checks this node's share of the persistent instances and commits the changes of health. Each voter
 * has a share by hash, and the leader takes on those of the voters that it cannot reach. A node
 * without a leader may be the one that is cut off, so it checks nothing and forgets what it saw.
 */
export class HealthChecksActor {
  readonly rounds: HealthCheckRounds;
  private readonly timer: Timer;
  /** One for each voter, in the order of the membership: whether its share is checked here. */
  private shares: boolean[] = [];
  private readonly findings: Check[] = [];
  private committing = false;

  constructor(
    private readonly world: Surroundings,
    settings: RoundsSettings,
    private readonly wiring: HealthCheckWiring,
  ) {
    this.rounds = new HealthCheckRounds(world.clock, settings, {
      services: wiring.services,
      isOurs: (endpoint) => this.shares[crc32(endpoint) % this.shares.length] === true,
      probe: wiring.probe,
      found: (check): void => {
        this.findings.push(check);
        this.commitFindings();
      },
    });
    wiring.consensus.watch(() => this.review());
    this.timer = every(world.clock, settings.healthCheckIntervalMs, () => this.startRound());
  }

  /** Call when the run-time switch may have moved. */
  review(): void {
    if (!this.mayCheck) this.rounds.abandon();
  }

  stop(): void {
    this.timer.cancel();
    this.rounds.abandon();
  }

  private get mayCheck(): boolean {
    return (
      Boolean(this.wiring.consensus.view?.leaderId) &&
      !this.world.status.isArriving &&
      this.wiring.switchedOn()
    );
  }

  private startRound(): void {
    if (!this.mayCheck || this.wiring.services().size === 0) return;
    this.world.office.mailbox(RAFT).request("status", null, (outcome) => {
      if (!outcome.ok || !this.mayCheck) return;
      const { nodeId, members, followers } = outcome.value;
      const isAway = (id: NodeId): boolean => followers.some((one) => one.id === id && !one.reachable);
      this.shares = members.filter(({ voter }) => voter).map(({ id }) => id === nodeId || isAway(id));
      this.rounds.startRound();
    });
  }

  /** One batch at a time. One that is lost is not sent again: the next round finds what is then true. */
  private commitFindings(): void {
    if (this.committing || this.findings.length === 0) return;
    this.committing = true;
    const { consensus } = this.wiring;
    this.world.clock.defer(() => {
      const batch = this.findings.splice(0, BATCH_CHANGES);
      const finish = (): void => {
        for (const check of batch) this.rounds.release(check);
        this.committing = false;
        this.commitFindings();
      };
      // The barrier shows that this node is in touch with a majority after it saw what it saw.
      consensus.whenCurrent(({ ok }) => {
        const holding = ok ? batch.filter((check) => this.rounds.stillHolds(check)) : [];
        if (holding.length === 0) return finish();
        const command: NamingCommand = { type: "set-health", changes: holding.map(changeOf) };
        consensus.submit("naming", command, (outcome) => {
          if (outcome.ok) this.report(holding);
          finish();
        });
      });
    });
  }

  private report(checks: Check[]): void {
    for (const { service, endpoint, instance, reason } of checks) {
      const message = instance.healthy
        ? "an instance failed its health check"
        : "an instance is healthy again";
      this.world.log.info({ service, instance: endpoint, reason }, message);
    }
  }
}
