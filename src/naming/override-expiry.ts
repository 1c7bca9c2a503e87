import type { Service } from "../model/holding.js";
import type { InstanceAddress } from "../model/instance.js";
import type { Override, OverrideVersion } from "../model/service-settings.js";
import type { Naming } from "./naming.js";
import { instancesAt, near } from "./rivals.js";

const DAY_MS = 86_400_000;
const MOST_PER_COMMAND = 1000;

interface Absence {
  lastedMs: number;
  /** The latest part of that during which every member was in reach. */
  certainMs: number;
}

function isPublished(service: Service | undefined, address: InstanceAddress): boolean {
  return near(service, [address]).some((publication) =>
    instancesAt(publication, address).some(({ cluster }) => cluster === address.cluster),
  );
}

/** Run by the leader: finds the overrides whose instances are gone. A new leader starts counting afresh. */
export class OverrideExpiry {
  /** An edit replaces the override, and so starts its count again. */
  private absences = new Map<Override, Absence>();

  constructor(
    private readonly naming: Naming,
    private readonly certainAfterMs: number,
  ) {}

  forget(): void {
    this.absences.clear();
  }

  /** While a member is out of reach, the instance may be registered there. */
  scan(elapsedMs: number, seesEveryMember: boolean): OverrideVersion[] {
    const absences = new Map<Override, Absence>();
    const expired: OverrideVersion[] = [];
    for (const [service, { overrides }] of this.naming.machine.services) {
      for (const override of overrides.values()) {
        if (isPublished(this.naming.registry.services.get(service), override)) continue;
        const before = this.absences.get(override);
        const lastedMs = before ? before.lastedMs + elapsedMs : 0;
        const certainMs = before && seesEveryMember ? before.certainMs + elapsedMs : 0;
        absences.set(override, { lastedMs, certainMs });
        if ((certainMs >= this.certainAfterMs || lastedMs >= DAY_MS) && expired.length < MOST_PER_COMMAND) {
          const { ip, port, cluster, version } = override;
          expired.push({ service, address: { ip, port, cluster }, version });
        }
      }
    }
    this.absences = absences;
    return expired;
  }
}
