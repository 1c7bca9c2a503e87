import type { HybridClock } from "../base/hybrid-clock.js";
import { TICK_MS } from "../model/holding.js";
import type { Mailbox } from "../runtime/mailbox.js";
import { type PulseProtocol, pulseAddress } from "../runtime/protocols/naming.js";
import type { Surroundings } from "../runtime/surroundings.js";

/** After this much trouble in a row, expiry goes on regardless, or the dead would be listed for good. */
const LONGEST_PAUSE_MS = 60_000;

/**
 * Decides whether a tick counts towards expiry. It does not while beats may be waiting unread, or
 * being refused, through this node's fault. The same pulse keeps the threads' hybrid clocks together.
 */
export class Pace {
  /** An operator's switch. */
  paused = false;
  pausedTicks = 0;
  private readonly acceptors: { mailbox: Mailbox<PulseProtocol>; state: "well" | "asked" | "shedding" }[];
  private troubledMs = 0;

  constructor(
    private readonly world: Surroundings,
    acceptors: number,
    private readonly time: HybridClock,
  ) {
    this.acceptors = Array.from({ length: acceptors }, (_, index) => ({
      mailbox: world.office.mailbox(pulseAddress(index)),
      state: "well",
    }));
  }

  tick(): boolean {
    const isTroubled = this.acceptors.some(({ state }) => state !== "well");
    this.troubledMs = isTroubled ? this.troubledMs + TICK_MS : 0;
    for (const acceptor of this.acceptors) {
      if (acceptor.state === "asked") continue;
      acceptor.state = "asked";
      acceptor.mailbox.request("pulse", this.time.nowMs(), (outcome) => {
        if (outcome.ok) this.time.observe(outcome.value.clockMs);
        acceptor.state = outcome.ok && outcome.value.shedding ? "shedding" : "well";
      });
    }
    const pauses =
      this.paused || this.world.status.isArriving || (isTroubled && this.troubledMs <= LONGEST_PAUSE_MS);
    if (pauses) this.pausedTicks++;
    return !pauses;
  }

  probe(clientIds: string[]): void {
    for (const { mailbox } of this.acceptors) mailbox.tell("probe", clientIds);
  }
}
