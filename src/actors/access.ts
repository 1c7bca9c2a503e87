import { AccessMachine } from "../access/machine.js";
import type { AccessCommand, AccessRecord, AccessResult } from "../model/access.js";
import type { Restoration, StateMachine } from "../model/state-machine.js";
import type { ChangeStamps } from "../runtime/change-stamps.js";
import type { Mailbox } from "../runtime/mailbox.js";
import type { PostOffice } from "../runtime/post-office.js";
import { ACCESS, ACCESS_STAMP, type AccessCopyProtocol } from "../runtime/protocols/access.js";

/** Hosts the access machine, and passes each change on to the acceptors that keep a copy. */
export class AccessActor implements StateMachine<AccessCommand, AccessResult, AccessRecord> {
  readonly machine = new AccessMachine();
  private readonly copies: Mailbox<AccessCopyProtocol>[] = [];

  constructor(
    office: PostOffice,
    private readonly stamps: ChangeStamps,
  ) {
    office.host(ACCESS, {
      attach: (address, reply): void => {
        this.copies.push(office.mailbox(address));
        reply.ok(this.machine.records());
      },
      sync: (_nothing, reply): void => reply.ok(null),
    });
  }

  apply(command: AccessCommand, index: number): AccessResult {
    const refusal = this.machine.apply(command, index);
    if (refusal) return refusal;
    this.stamps.bump(ACCESS_STAMP);
    for (const copy of this.copies) copy.tell("applied", { command, index });
    return null;
  }

  snapshot(): Iterator<AccessRecord> {
    return this.machine.snapshot();
  }

  restore(): Restoration<AccessRecord> {
    const { add, finish } = this.machine.restore();
    return {
      add,
      finish: (): void => {
        finish();
        this.stamps.bump(ACCESS_STAMP);
        for (const copy of this.copies) copy.tell("replaced", this.machine.records());
      },
    };
  }
}
