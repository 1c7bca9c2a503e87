import type { FuzzyKind, FuzzyName } from "../model/fuzzy.js";
import type { Mailbox, Reply } from "../runtime/mailbox.js";
import type { PostOffice } from "../runtime/post-office.js";
import {
  type FuzzyWatchesProtocol,
  fuzzySourceAddress,
  fuzzyWatchesAddress,
} from "../runtime/protocols/fuzzy.js";

/** An actor's side of fuzzy watch. It costs nothing until some client has used a pattern. */
export class FuzzySource {
  private readonly acceptors = new Map<number, Mailbox<FuzzyWatchesProtocol>>();

  constructor(
    office: PostOffice,
    kind: FuzzyKind,
    find: (pattern: FuzzyName, limit: number, reply: Reply<FuzzyName[]>) => void,
    absent: (names: FuzzyName[], reply: Reply<FuzzyName[]>) => void,
  ) {
    office.host(fuzzySourceAddress(kind), {
      matching: ({ acceptor, pattern, limit }, reply): void => {
        this.acceptors.set(acceptor, office.mailbox(fuzzyWatchesAddress(kind, acceptor)));
        find(pattern, limit, reply);
      },
      absent,
    });
  }

  changed(name: FuzzyName, exists: boolean): void {
    for (const watches of this.acceptors.values()) watches.tell("changed", { ...name, exists });
  }

  replaced(): void {
    for (const watches of this.acceptors.values()) watches.tell("replaced", undefined);
  }
}
