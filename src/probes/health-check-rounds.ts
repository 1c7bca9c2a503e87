import type { Clock, Timer } from "../base/clock.js";
import type { Probe, ProbeResult } from "../model/health-check.js";
import type { Instance } from "../model/instance.js";
import type { ServiceKey } from "../model/service.js";
import { type ClusterSettings, defaultClusterSettings } from "../model/service-settings.js";

/** Instances and settings are replaced and never changed, so an identical one is an unchanged one. */
export interface CheckedService {
  readonly instances: ReadonlyMap<string, Instance>;
  readonly clusters: ReadonlyMap<string, ClusterSettings>;
}

export interface Check {
  readonly service: ServiceKey;
  readonly endpoint: string;
  readonly instance: Instance;
  readonly cluster: ClusterSettings | undefined;
  /** Results in a row that went against the instance's listed health. */
  doubts: number;
  reason: string | undefined;
}

export interface RoundsSettings {
  healthCheckIntervalMs: number;
  healthChecksPerSecond: number;
}

export interface RoundsWorld {
  services(): ReadonlyMap<ServiceKey, CheckedService>;
  isOurs(endpoint: string): boolean;
  probe: Probe;
  /** The instance's health is the opposite of what is listed. It is left alone until `release`. */
  found(check: Check): void;
}

export const MOST_IN_FLIGHT = 256;
const RESULTS_TO_FLIP = 3;
const TICK_MS = 50;
/** Passing over others' instances takes time too, which must not hold the thread. */
const LOOKS_PER_TICK = 2000;
const DEFAULT_CLUSTER_SETTINGS = defaultClusterSettings("");

/**
 * Walks the persistent instances at a limited rate. It has no timer or record for an instance that
 * is as listed, so more instances make a round longer and cost no more memory or CPU per second.
 * An instance in doubt is checked again ahead of the round.
 */
export class HealthCheckRounds {
  readonly results = { passed: 0, failed: 0, down: 0, inconclusive: 0 };
  lastRoundMs = 0;
  private round: { checks: Iterator<Check | undefined>; startedAtMs: number } | undefined;
  /** Being probed, in doubt or found. */
  private readonly open = new Map<Instance, Check>();
  /** When each is due, the soonest first. */
  private readonly rechecks = new Map<Check, number>();
  private inFlight = 0;
  private allowance = 0;
  private tick: Timer | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly settings: RoundsSettings,
    private readonly world: RoundsWorld,
  ) {}

  /** Does nothing while a round is under way. */
  startRound(): void {
    this.round ??= { checks: this.walk(), startedAtMs: this.clock.monotonicMs() };
    this.wake();
  }

  /** Ends the round and forgets all that was learned, probes still under way included. */
  abandon(): void {
    this.round = undefined;
    this.open.clear();
    this.rechecks.clear();
  }

  /** False once the check was abandoned, or its instance or checker has changed. */
  stillHolds(check: Check): boolean {
    const service = this.world.services().get(check.service);
    return (
      this.open.get(check.instance) === check &&
      service?.instances.get(check.endpoint) === check.instance &&
      service.clusters.get(check.instance.cluster) === check.cluster
    );
  }

  release(check: Check): void {
    if (this.open.get(check.instance) === check) this.open.delete(check.instance);
  }

  /** Yields once for everything that it looks at: a check, or nothing. */
  private *walk(): Generator<Check | undefined> {
    for (const [service, { instances, clusters }] of this.world.services()) {
      yield;
      for (const [endpoint, instance] of instances) {
        const cluster = clusters.get(instance.cluster);
        const isDue =
          cluster?.checker.type !== "NONE" && !this.open.has(instance) && this.world.isOurs(endpoint);
        yield isDue ? { service, endpoint, instance, cluster, doubts: 0, reason: undefined } : undefined;
      }
    }
  }

  private wake(): void {
    this.tick ??= this.clock.after(TICK_MS, () => {
      this.tick = undefined;
      this.allowance = (this.allowance % 1) + (this.settings.healthChecksPerSecond * TICK_MS) / 1000;
      this.startRechecks();
      this.continueRound();
      if (this.round || this.rechecks.size > 0) this.wake();
    });
  }

  private get hasRoom(): boolean {
    return this.allowance >= 1 && this.inFlight < MOST_IN_FLIGHT;
  }

  private startRechecks(): void {
    for (const [check, dueAtMs] of this.rechecks) {
      if (!this.hasRoom || dueAtMs > this.clock.monotonicMs()) return;
      this.rechecks.delete(check);
      this.start(check);
    }
  }

  private continueRound(): void {
    for (let looks = 0; this.round && this.hasRoom && looks < LOOKS_PER_TICK; looks++) {
      const { done, value: check } = this.round.checks.next();
      if (done) {
        this.lastRoundMs = this.clock.monotonicMs() - this.round.startedAtMs;
        this.round = undefined;
      } else if (check) {
        this.open.set(check.instance, check);
        this.start(check);
      }
    }
  }

  private start(check: Check): void {
    if (!this.stillHolds(check)) {
      this.release(check);
      return;
    }
    const { checker, checkPort, useInstancePort } = check.cluster ?? DEFAULT_CLUSTER_SETTINGS;
    const { ip, port } = check.instance;
    this.allowance--;
    this.inFlight++;
    this.world.probe({ ip, port: useInstancePort ? port : checkPort, checker }, (result) => {
      this.inFlight--;
      this.judge(check, result);
    });
  }

  private judge(check: Check, { outcome, reason }: ProbeResult): void {
    this.results[outcome]++;
    check.reason = reason;
    if (
      outcome === "inconclusive" ||
      (outcome === "passed") === check.instance.healthy ||
      !this.stillHolds(check)
    ) {
      this.release(check);
    } else if (outcome === "down" || ++check.doubts === RESULTS_TO_FLIP) {
      this.world.found(check);
    } else {
      this.rechecks.set(
        check,
        this.clock.monotonicMs() + this.settings.healthCheckIntervalMs / RESULTS_TO_FLIP,
      );
      this.wake();
    }
  }
}
