import { HybridClock } from "../base/hybrid-clock.js";
import { pulseAddress } from "../runtime/protocols/naming.js";
import type { Surroundings } from "../runtime/surroundings.js";

/** Answers the naming actor for one acceptor, which fills in what only it knows. */
export class Pulse {
  readonly time: HybridClock;
  /** Checks whether a connection is alive, if it is on this acceptor. */
  probe: (clientId: string) => void = () => {};
  /** How many beats have been refused for overload so far. */
  refusals: () => number = () => 0;

  constructor({ clock, office }: Surroundings, acceptor: number) {
    this.time = new HybridClock(clock);
    let refused = 0;
    office.host(pulseAddress(acceptor), {
      pulse: (clockMs, reply) => {
        const before = refused;
        refused = this.refusals();
        this.time.observe(clockMs);
        reply.ok({ clockMs: this.time.nowMs(), shedding: refused > before });
      },
      probe: (clientIds) => {
        for (const clientId of clientIds) this.probe(clientId);
      },
    });
  }
}
