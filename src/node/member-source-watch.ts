import type { Timer } from "../base/clock.js";
import type { Seeds } from "../model/member.js";
import type { ConsensusClient } from "../runtime/consensus-client.js";
import { RAFT } from "../runtime/protocols/raft.js";
import type { Surroundings } from "../runtime/surroundings.js";
import type { MemberSource } from "./member-sources.js";

/** A file can be read half written, so a change counts only if it is still there after this. */
const SETTLE_MS = 200;

/**
 * Keeps consensus supplied with a source's latest good list. The leader invites the nodes that are
 * listed; nobody is ever removed, as a list that was wrong for a moment could then undo the cluster.
 */
export class MemberSourceWatch implements Timer {
  private addresses: string[];
  /** Invited and not yet answered, or answered for good. */
  private readonly invited = new Set<string>();
  private lastSeen: string;
  private trouble: string | undefined;
  private timer: Timer | undefined;

  constructor(
    private readonly world: Surroundings,
    private readonly consensus: ConsensusClient,
    private readonly source: MemberSource,
    first: Seeds,
  ) {
    this.addresses = first.addresses;
    this.lastSeen = first.addresses.join();
    this.lookAfter(0);
  }

  cancel(): void {
    this.timer?.cancel();
    this.timer = undefined;
  }

  private lookAfter(delayMs: number): void {
    this.timer = this.world.clock.after(delayMs, () => void this.look());
  }

  private async look(): Promise<void> {
    const found = await this.source.read().catch((error: Error) => error.message);
    if (!this.timer) return;
    const isSettled = this.lastSeen === String(found);
    this.lastSeen = String(found);
    this.lookAfter(isSettled ? this.source.periodMs : SETTLE_MS);
    if (!isSettled) return;
    if (typeof found === "string") this.report(found);
    else this.adopt(found);
    this.inviteListed();
  }

  private report(reason: string): void {
    if (reason === this.trouble) return;
    this.trouble = reason;
    this.world.log.warn(
      { source: this.source.name, reason },
      "cannot use the member list; nothing has changed",
    );
  }

  private adopt(addresses: string[]): void {
    const { office, log } = this.world;
    const dropped = this.addresses.filter((address) => !addresses.includes(address));
    if (addresses.join() === this.addresses.join() && this.trouble === undefined) return;
    this.trouble = undefined;
    this.addresses = addresses;
    office.mailbox(RAFT).tell("setSeeds", { addresses, expectedCount: this.source.expectedCount });
    log.info({ source: this.source.name, listed: addresses.join() }, "read the member list");

    const members = this.consensus.view?.members ?? [];
    for (const address of dropped) {
      this.invited.delete(address);
      const isMember = members.some((member) => member.address === address);
      // A member may be listed under another name than it advertises.
      if (!isMember && members.length <= addresses.length) continue;
      log.warn(
        { address, command: `muster cluster remove ${isMember ? address : "NODE"}` },
        "a node is no longer listed, and stays a member; if it is gone for good, remove it with this command",
      );
    }
  }

  private inviteListed(): void {
    const { view } = this.consensus;
    if (view?.role !== "leader") return;
    for (const address of this.addresses) {
      // An address that leaves the membership while it is listed was removed on purpose.
      const isNew = !this.invited.has(address) && !view.members.some((member) => member.address === address);
      this.invited.add(address);
      if (isNew) this.invite(address);
    }
  }

  private invite(address: string): void {
    this.world.office.mailbox(RAFT).request("addMember", { address }, (outcome) => {
      if (outcome.ok) return;
      const { code, message: reason } = outcome.failure;
      if (code === "conflict") this.world.log.warn({ address, reason }, "a listed node cannot join");
      else this.invited.delete(address);
    });
  }
}
