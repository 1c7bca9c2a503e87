import type { Restoration, StateMachine } from "../model/state-machine.js";
import { DEFAULT_SWITCHES, type Switches } from "../model/switches.js";
import type { PostOffice } from "../runtime/post-office.js";
import { SWITCHES } from "../runtime/protocols/switches.js";

type Changes = Partial<Switches>;

/** The run-time switches. Replicated, so that they hold on every node and through restarts. */
export class SwitchesMachine implements StateMachine<Changes, null, Changes> {
  current = DEFAULT_SWITCHES;
  private readonly listeners: (() => void)[] = [];

  constructor(office: PostOffice) {
    office.host(SWITCHES, { read: (_nothing, reply) => reply.ok(this.current) });
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  apply(changes: Changes): null {
    this.current = { ...this.current, ...changes };
    for (const listener of this.listeners) listener();
    return null;
  }

  snapshot(): Iterator<Changes> {
    return [this.current].values();
  }

  restore(): Restoration<Changes> {
    let restored = DEFAULT_SWITCHES;
    return {
      add(record: Changes): void {
        restored = { ...restored, ...record };
      },
      finish: (): void => {
        this.apply(restored);
      },
    };
  }
}
