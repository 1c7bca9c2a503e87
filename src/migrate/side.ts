import { EventEmitter } from "node:events";
import { Link } from "../client/link.js";
import { Servers } from "../client/servers.js";
import type { Metadata } from "../model/instance.js";
import { DEFAULT_NAMESPACE } from "../model/namespace.js";
import type { Journal } from "./journal.js";
import type { Site } from "./site.js";
import { namespacesOf, type SiteNamespace } from "./site-namespaces.js";
import { type Standing, Witness } from "./witness.js";

/** What the parts of one mirror share. */
export interface Following {
  /** Without these, all that either side lists. */
  namespaces: readonly string[] | undefined;
  /** How long a copy stays listed after its last renewal. */
  holdMs: number;
  settleMs: number;
  pollMs: number;
  journal: Journal;
  signal: AbortSignal;
}

const LINK_TIMEOUT_MS = 5000;

const STANDINGS: Record<Standing, string> = {
  down: "does not answer: the copies of its instances stay",
  shaken: "answers, but may have lost instances: the copies of those that it lacks stay",
  refilling: "is settling: the copies of instances that it has not listed since stay",
  settled: "has settled",
};

/** Both Nacos and Muster take an instance's timeouts from these keys. It stays healthy to the end. */
export function holdMetadata(holdMs: number): Metadata {
  return { "preserved.heart.beat.timeout": String(holdMs), "preserved.ip.delete.timeout": String(holdMs) };
}

/** A site as a running mirror knows it. */
export class Side extends EventEmitter<{ standing: [Standing] }> {
  readonly witness: Witness;
  /** As last read. */
  namespaces: SiteNamespace[] | undefined;
  readonly #links: Link[] = [];

  constructor(
    readonly site: Site,
    /** The tag on the copies of this side's instances. */
    readonly name: string,
    private readonly following: Following,
  ) {
    super();
    const { namespaces, settleMs, holdMs, journal } = following;
    this.witness = new Witness(site, {
      namespace: namespaces?.[0] ?? DEFAULT_NAMESPACE,
      settleMs,
      holdMetadata: holdMetadata(holdMs),
      onChange: (standing): void => {
        if (this.witness.hasHadTrouble || standing !== "shaken")
          journal.tell(`${name} ${STANDINGS[standing]}`);
        this.emit("standing", standing);
      },
    });
  }

  get isUp(): boolean {
    return this.witness.standing !== "down";
  }

  async readNamespaces(): Promise<void> {
    if (this.following.namespaces || !this.isUp) return;
    await this.following.journal.attempt(`list the namespaces of ${this.name}`, async () => {
      this.namespaces = await namespacesOf(this.site);
    });
  }

  /** A connection for hearing of changes at once, in any namespace. Nacos 1.x has none, and is only polled. */
  openLink(module: "naming" | "config"): Link | undefined {
    const { site, following } = this;
    if (!site.isSince("2")) return undefined;
    const link = new Link({
      servers: new Servers({ servers: site.address }, LINK_TIMEOUT_MS),
      login: site.login,
      connection: { module, tls: site.tls, lane: true, labels: { AppName: "muster-migrate" } },
      timeoutMs: LINK_TIMEOUT_MS,
      closing: following.signal,
      warn: (what, cause) =>
        following.journal.trouble(`hear ${module} pushes from ${this.name}`, cause ?? what),
    });
    this.#links.push(link);
    // A link opens at its first request, and from then on keeps itself open.
    link.request("HealthCheckRequest", {}).catch(() => {});
    return link;
  }

  /** Call once the signal has aborted. */
  async close(): Promise<void> {
    this.site.close();
    await Promise.all(this.#links.map((link) => link.close()));
  }
}
