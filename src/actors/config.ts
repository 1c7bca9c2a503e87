import { every, type Timer } from "../base/clock.js";
import { type ConfigChange, historyIsDue } from "../config/history.js";
import { ConfigMachine } from "../config/machine.js";
import { PageMarks } from "../config/page-marks.js";
import * as queries from "../config/queries.js";
import { totalsOf } from "../config/rows.js";
import { type ConfigKey, type ConfigListening, configName, grayName } from "../model/config.js";
import type { ConfigCommand } from "../model/config-commands.js";
import type { ConfigStore } from "../model/config-store.js";
import type { ChangeStamps } from "../runtime/change-stamps.js";
import type { ConsensusClient } from "../runtime/consensus-client.js";
import type { Handlers, Mailbox } from "../runtime/mailbox.js";
import { CONFIG, type ConfigListenersProtocol, type ConfigProtocol } from "../runtime/protocols/config.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { ConfigScans } from "./config-scans.js";
import { FuzzySource } from "./fuzzy-source.js";

const EXPIRY_PERIOD_MS = 10_000;
const LOCKS_PER_EXPIRY = 2000;

/** Hosts the `config` machine: answers reads, spreads the news of changes, and as leader proposes expiry. */
export class ConfigActor {
  readonly machine: ConfigMachine;
  private readonly scans: ConfigScans;
  private readonly pageMarks = new PageMarks();
  private readonly fuzzy: FuzzySource;
  private readonly acceptors: Mailbox<ConfigListenersProtocol>[] = [];
  private readonly unannounced = new Set<ConfigKey>();
  private readonly expiry: Timer;
  private expiring = false;
  private stopped = false;

  constructor(
    private readonly world: Surroundings,
    store: ConfigStore,
    private readonly stamps: ChangeStamps,
    private readonly consensus: ConsensusClient,
  ) {
    const { clock, office } = world;
    this.machine = new ConfigMachine(store, clock, {
      changed: (change): void => this.changed(change),
      replaced: (): void => this.replaced(),
    });
    this.scans = new ConfigScans(this.machine.tables, clock);
    this.fuzzy = new FuzzySource(
      office,
      "config",
      (pattern, limit, reply) => this.scans.run((rows) => queries.fuzzyMatches(rows, pattern, limit), reply),
      (names, reply) => this.scans.run((rows) => queries.absentConfigs(rows, names), reply),
    );
    this.expiry = every(clock, EXPIRY_PERIOD_MS, () => this.expire());
    office.host(CONFIG, this.untilStopped(this.handlers()));
  }

  /** Call it before closing the store. */
  stop(): void {
    this.stopped = true;
    this.expiry.cancel();
    this.scans.stop();
  }

  /** Mail that was on its way when the node began to stop must not reach a closed store. */
  private untilStopped(handlers: Handlers<ConfigProtocol>): Handlers<ConfigProtocol> {
    const guarded = Object.entries(handlers).map(([kind, handle]) => [
      kind,
      (message: never, reply: never): unknown => this.stopped || handle(message, reply),
    ]);
    return Object.fromEntries(guarded);
  }

  private handlers(): Handlers<ConfigProtocol> {
    const rows = this.machine.tables;
    return {
      attach: (listeners) => this.acceptors.push(this.world.office.mailbox(listeners)),
      versions: (key, reply) =>
        reply.ok(rows.get("heads", key)?.versions.map(({ details: _details, ...served }) => served) ?? []),
      content: (contentId, reply) => reply.ok(rows.get("contents", contentId)),
      search: ({ filter, range, countTo }, reply) =>
        this.scans.run((frozen) => queries.search(frozen, filter, range, countTo, this.pageMarks), reply),
      describe: ({ configs, withContent }, reply) => reply.ok(queries.describe(rows, configs, withContent)),
      grays: ({ key, contentOf }, reply) => reply.ok(queries.grayItems(rows, key, contentOf)),
      history: ({ key, range }, reply) => reply.ok(queries.historyPage(rows, key, range)),
      revision: ({ key, id }, reply) =>
        this.scans.run((frozen) => queries.revisionOf(frozen, key, id), reply),
      retention: (_nothing, reply) => {
        const { retention, historyBytes } = totalsOf(rows);
        reply.ok({ ...retention, usedBytes: historyBytes });
      },
      namespace: (id, reply) => reply.ok(queries.namespaceOf(rows, id)),
      namespaces: (_nothing, reply) => this.scans.run(queries.listNamespaces, reply),
      listeners: (filter, reply) => {
        const lists: ConfigListening[][] = [];
        const asked = this.acceptors.length;
        for (const acceptor of this.acceptors) {
          acceptor.request("list", filter, (outcome) => {
            if (lists.push(outcome.ok ? outcome.value : []) === asked) reply.ok(lists.flat());
          });
        }
      },
    };
  }

  private changed({ key, origin, before, after }: ConfigChange): void {
    const { clock, trace } = this.world;
    this.stamps.bump(key);
    if (this.unannounced.size === 0) clock.defer(this.announce);
    this.unannounced.add(key);
    const gray = (after ?? before)?.gray;
    if (!gray && !(before && after)) {
      const { namespace, group, dataId } = configName(key);
      this.pageMarks.cameOrWent(key);
      this.fuzzy.changed({ namespace, group, name: dataId }, !!after);
    }
    if (!trace.enabled) return;
    trace.emit({
      type: "config",
      config: configName(key),
      change: after ? (before ? "updated" : "created") : "removed",
      gray: gray && grayName(gray),
      md5: after?.md5 ?? "",
      user: origin.user,
      ip: origin.ip,
    });
  }

  private readonly announce = (): void => {
    const keys = [...this.unannounced];
    this.unannounced.clear();
    for (const acceptor of this.acceptors) acceptor.tell("changed", keys);
  };

  private replaced(): void {
    this.stamps.bumpAll();
    this.pageMarks.clear();
    this.fuzzy.replaced();
    for (const acceptor of this.acceptors) acceptor.tell("replaced", undefined);
  }

  /** Goes on, entry after entry, for as long as something is due. After a failure the next period tries again. */
  private expire(): void {
    if (this.expiring || this.stopped || this.consensus.view?.role !== "leader") return;
    const nowMs = this.world.clock.wallMs();
    const finish = (mayBeMore: boolean): void => {
      this.expiring = false;
      if (mayBeMore) this.expire();
    };
    this.expiring = true;
    this.scans.run((rows) => queries.lapsedLocks(rows, nowMs, LOCKS_PER_EXPIRY), {
      fail: (): void => finish(false),
      ok: (lockIds): void => {
        const isDue = (): boolean => !this.stopped && historyIsDue(this.machine.tables, nowMs);
        if (lockIds.length === 0 && !isDue()) {
          finish(false);
          return;
        }
        const command: ConfigCommand = ["expire", { nowMs, lockIds }];
        this.consensus.submit("config", command, ({ ok }) =>
          finish(ok && (lockIds.length === LOCKS_PER_EXPIRY || isDue())),
        );
      },
    });
  }
}
