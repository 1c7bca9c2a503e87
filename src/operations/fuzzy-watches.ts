import type { FuzzyKind, FuzzyName } from "../model/fuzzy.js";
import type { Mailbox } from "../runtime/mailbox.js";
import {
  type FuzzySourceProtocol,
  fuzzySourceAddress,
  fuzzyWatchesAddress,
} from "../runtime/protocols/fuzzy.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { type Interest, Watch } from "../watch/watch.js";
import { FUZZY_DIALECTS, type FuzzyDialect } from "../wire/fuzzy.js";
import type { Push } from "../wire/push.js";
import type { Connection } from "./caller.js";
import { FuzzyMatches, MAX_MATCHES } from "./fuzzy-matches.js";

export const MAX_PATTERNS_PER_CONNECTION = 20;
/** Every name that comes or goes is tried against each of them. */
const MAX_PATTERNS_PER_ACCEPTOR = 1000;
const ACK_TIMEOUT_MS = 5000;
const RETRY_MS = 1000;

export interface FuzzyPattern extends FuzzyName {
  /** The whole pattern and its namespace, as the client wrote them. */
  text: string;
  spelling: string;
}

export type FuzzyOutcome = "watching" | "too-many-patterns" | "too-many-matches";

interface Progress {
  /** The keys that the client has, or with "perhaps" may have: a push about it was not acked. */
  readonly held: Map<string, "surely" | "perhaps">;
  readonly mayRead: (name: FuzzyName) => boolean;
  stage: "initializing" | "resuming" | "following";
  /** The only keys on which the client may differ from that load of the matches. Unset if it may on any. */
  doubts: { load: number; keys: Set<string> } | undefined;
}

/** The fuzzy watches of one kind on this acceptor. Each client is sent the difference from what it holds. */
export class FuzzyWatches {
  readonly watch: Watch<Connection, Progress>;
  private readonly patterns = new Map<string, FuzzyMatches>();
  private readonly source: Mailbox<FuzzySourceProtocol>;
  private readonly dialect: FuzzyDialect;

  constructor(
    { clock, office }: Surroundings,
    kind: FuzzyKind,
    private readonly acceptor: number,
  ) {
    this.source = office.mailbox(fuzzySourceAddress(kind));
    this.dialect = FUZZY_DIALECTS[kind];
    this.watch = new Watch(clock, {
      deliver: (_text, interests): void => {
        for (const interest of interests)
          void this.deliver(interest).then((done) => {
            if (!done) interest.detail.doubts = undefined;
            this.watch.settle(interest, done);
          });
      },
      retryDelayMs: (): number => RETRY_MS,
      topicWatched: (text, watched): void => void (watched || this.patterns.delete(text)),
    });
    office.host(fuzzyWatchesAddress(kind, acceptor), {
      changed: (presence): void => {
        for (const [text, matches] of this.patterns) {
          const key = matches.apply(presence);
          if (key === undefined) continue;
          for (const { detail } of this.watch.ofTopic(text))
            if ((detail.doubts?.keys.add(key).size ?? 0) > MAX_MATCHES) detail.doubts = undefined;
          this.watch.changed(text);
        }
      },
      replaced: (): void => {
        for (const [text, matches] of this.patterns) {
          matches.invalidate();
          this.watch.changed(text);
        }
      },
    });
  }

  async add(
    connection: Connection,
    pattern: FuzzyPattern,
    received: string[],
    initializing: boolean,
    mayRead: Progress["mayRead"],
  ): Promise<FuzzyOutcome> {
    const others = [...this.watch.ofWatcher(connection)].filter(({ topic }) => topic !== pattern.text);
    const isFull = !this.patterns.has(pattern.text) && this.patterns.size >= MAX_PATTERNS_PER_ACCEPTOR;
    if (isFull || others.length >= MAX_PATTERNS_PER_CONNECTION) return "too-many-patterns";
    const matches = this.matchesOf(pattern);
    // A client past the limit keeps asking, and there may be room by now.
    if (matches.truncated && matches.keys.size < MAX_MATCHES) matches.invalidate();
    const held: Progress["held"] = new Map(received.map((key) => [key, "surely"]));
    this.watch.add(
      connection,
      pattern.text,
      { held, mayRead, stage: initializing ? "initializing" : "resuming", doubts: undefined },
      0,
    );
    await matches.ready();
    return matches.truncated ? "too-many-matches" : "watching";
  }

  private matchesOf({ text, spelling, ...pattern }: FuzzyPattern): FuzzyMatches {
    const matches =
      this.patterns.get(text) ??
      new FuzzyMatches(
        pattern,
        ({ group, name }) => this.dialect.keyOf({ namespace: spelling, group, name }),
        (limit) => this.source.ask("matching", { acceptor: this.acceptor, pattern, limit }),
        (names) => this.source.ask("absent", names),
      );
    this.patterns.set(text, matches);
    return matches;
  }

  private async deliver(interest: Interest<Connection, Progress>): Promise<boolean> {
    const { watcher, topic, detail } = interest;
    const { held, stage } = detail;
    const matches = this.patterns.get(topic);
    const isReady = await matches?.ready().then(
      () => true,
      () => false,
    );
    if (!matches || !isReady || interest.phase === "ended") return false;

    const send = (push: Push, keys: string[], exists: boolean): Promise<boolean> =>
      new Promise((resolve) => {
        for (const key of keys) held.set(key, "perhaps");
        watcher.push(push, ACK_TIMEOUT_MS, (acked) => {
          for (const key of acked ? keys : []) {
            if (exists) held.set(key, "surely");
            else held.delete(key);
          }
          resolve(acked);
        });
      });
    const change = (key: string, exists: boolean): Promise<boolean> =>
      send(this.dialect.change(key, exists), [key], exists);

    const doubted = detail.doubts?.load === matches.loads ? detail.doubts.keys : undefined;
    const doubts = { load: matches.loads, keys: new Set<string>() };
    detail.doubts = doubts;
    const added: string[] = [];
    const gone: string[] = [];
    for (const key of doubted ?? new Set([...matches.keys.keys(), ...held.keys()])) {
      const name = matches.keys.get(key);
      const isShown = name !== undefined && detail.mayRead(name);
      if (isShown && held.get(key) !== "surely") added.push(key);
      if (!isShown && held.has(key)) gone.push(key);
      // The client may yet be permitted to read it.
      if (name && !isShown) doubts.keys.add(key);
    }
    // A key that the client brought along may be one of those past the limit.
    if (matches.truncated && stage !== "following") for (const key of gone.splice(0)) held.delete(key);
    const sent = [
      // Never in a sync batch: there the Java naming client takes every key for an addition.
      ...gone.map((key) => change(key, false)),
      ...(stage === "following"
        ? added.map((key) => change(key, true))
        : this.dialect
            .sync(topic, added, stage === "initializing")
            .map(({ push, keys }) => send(push, keys, true))),
    ];
    if ((await Promise.all(sent)).includes(false)) return false;
    if (stage === "initializing" && !(await send(this.dialect.finish(topic), [], true))) return false;
    detail.stage = "following";
    return true;
  }
}
