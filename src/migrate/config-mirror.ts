import { setImmediate as nextTurn } from "node:timers/promises";
import type { Link } from "../client/link.js";
import { type ConfigKey, configKey, configName } from "../model/config.js";
import { canonicalNamespace, DEFAULT_NAMESPACE } from "../model/namespace.js";
import type { Following, Side } from "./side.js";
import {
  configsOf,
  configText,
  hasHad,
  md5Of,
  publishConfig,
  readConfig,
  removeConfig,
  tenantOf,
} from "./site-configs.js";
import { createNamespace, type SiteNamespace } from "./site-namespaces.js";
import { Agenda, inRounds } from "./work.js";

export interface ConfigMirrorOptions {
  /** Replaces a config that was edited on the receiving side. */
  overwrite?: boolean | undefined;
  /** Passes deletions on. */
  delete?: boolean | undefined;
}

interface Followed {
  /** The original's, as last known. */
  md5: string;
  /** What both sides last had in common. */
  agreedMd5?: string;
  /** The origin's era in which the original was last seen. */
  era: number;
  /** The two sides' MD5s when they were found to be in conflict, so that it is judged once. */
  conflict?: string;
}

const AT_ONCE = 16;
const LISTENS_PER_REQUEST = 3000;
const LONGEST_PAUSE_MS = 300_000;

/** Carries the main versions of configs one way. Pushes tell of changes, and listing of new configs. */
export class ConfigMirror {
  readonly #followed = new Map<ConfigKey, Followed>();
  readonly #unlistened = new Set<ConfigKey>();
  readonly #agenda: Agenda;
  #link: Link | undefined;
  #isListening = false;

  constructor(
    private readonly from: Side,
    private readonly to: Side,
    private readonly following: Following,
    private readonly options: ConfigMirrorOptions,
  ) {
    this.#agenda = new Agenda(AT_ONCE, following.signal, async (key) => {
      const what = `carry ${configText(configName(key))} to ${to.name}`;
      if (from.isUp && to.isUp) await following.journal.attempt(what, () => this.#carry(key));
    });
  }

  /** Listens to a side that has been identified. */
  attach(side: Side): void {
    if (side !== this.from) return;
    this.#link = side.openLink("config");
    this.#link?.on("connect", () => this.#listen(this.#followed.keys()));
    this.#link?.on("push", ({ type, body }) => {
      if (type === "ConfigChangeNotifyRequest") this.#changed(body);
    });
  }

  async catchUp(): Promise<void> {
    await this.#compare();
    await this.#agenda.caughtUp();
  }

  run(): Promise<void> {
    return inRounds(this.following.pollMs, this.following.signal, () => this.catchUp(), LONGEST_PAUSE_MS);
  }

  #changed({ tenant, group, dataId }: Record<string, unknown>): void {
    const namespace = canonicalNamespace(String(tenant ?? ""));
    this.#agenda.mark(configKey({ namespace, group: String(group), dataId: String(dataId) }));
  }

  async #compare(): Promise<void> {
    const { from, to, following } = this;
    for (const namespace of following.namespaces ?? from.namespaces?.map(({ id }) => id) ?? []) {
      if (!from.isUp || !to.isUp) return;
      await following.journal.attempt(`compare the configs of ${namespace}`, async () => {
        await this.#declare(from.namespaces?.find(({ id }) => id === namespace));
        const { era } = from.witness;
        const [originals, copies] = await Promise.all([
          configsOf(from.site, namespace),
          configsOf(to.site, namespace),
        ]);
        const due = [...copies.keys()].filter((key) => !originals.has(key) && this.#followed.has(key));
        for (const [key, md5] of originals) if (this.#isDue(key, md5, copies.get(key), era)) due.push(key);
        this.#agenda.markRoutine(due);
      });
    }
    this.#listen([]);
  }

  /** A list may be older than what a push has brought since, so it only adds to what is known. It may have no MD5s. */
  #isDue(key: ConfigKey, listed: string, listedCopy: string | undefined, era: number): boolean {
    const followed = this.#followed.get(key);
    if (!followed) {
      if (!listed || listed !== listedCopy) return true;
      this.#note(key, listed, era).agreedMd5 = listed;
      return false;
    }
    followed.era = era;
    const md5 = listed || followed.md5;
    const copyMd5 = listedCopy === "" ? followed.agreedMd5 : listedCopy;
    return (md5 !== copyMd5 || md5 !== followed.agreedMd5) && followed.conflict !== `${md5} ${copyMd5}`;
  }

  async #declare(namespace: SiteNamespace | undefined): Promise<void> {
    const { site, namespaces } = this.to;
    if (!namespace || namespace.id === DEFAULT_NAMESPACE || !namespaces) return;
    if (namespaces.some(({ id }) => id === namespace.id)) return;
    // Configs need no declared namespace, so they follow even if this is refused.
    await this.following.journal.attempt(
      `create the namespace ${namespace.id} on ${this.to.name}`,
      async () => {
        await createNamespace(site, namespace);
        namespaces.push(namespace);
      },
    );
  }

  #note(key: ConfigKey, md5: string, era: number): Followed {
    const known = this.#followed.get(key);
    const followed = Object.assign(known ?? { md5: "" }, { era });
    this.#followed.set(key, followed);
    // Nacos notifies only of a config that differs from the MD5 that it was last told.
    if (followed.md5 !== md5) this.#listen([key]);
    followed.md5 = md5;
    return followed;
  }

  async #carry(key: ConfigKey): Promise<void> {
    const { from, to, following, options } = this;
    const name = configName(key);
    const { era } = from.witness;
    const [original, copy] = await Promise.all([readConfig(from.site, name), readConfig(to.site, name)]);
    const copyMd5 = copy && md5Of(copy.content);
    if (!original) return this.#carryDeletion(key, copyMd5);

    const md5 = md5Of(original.content);
    const followed = this.#note(key, md5, era);
    if (md5 !== copyMd5) {
      // Without a memory of the last agreement, a copy that the original's history holds is merely behind.
      const isUntouched = followed.agreedMd5
        ? followed.agreedMd5 === copyMd5
        : !copyMd5 || (await hasHad(from.site, name, copyMd5));
      if (!isUntouched && !options.overwrite) {
        const conflict = `${md5} ${copyMd5}`;
        if (followed.conflict !== conflict)
          following.journal.tell(
            `! ${to.name} ${configText(name)} was changed there, and stays so without --overwrite`,
          );
        followed.conflict = conflict;
        return;
      }
      await publishConfig(to.site, name, original, copyMd5);
      following.journal.tell(`${copy ? "~" : "+"} ${to.name} ${configText(name)}`);
    }
    followed.agreedMd5 = md5;
    followed.conflict = undefined;
  }

  async #carryDeletion(key: ConfigKey, copyMd5: string | undefined): Promise<void> {
    const { from, to, following, options } = this;
    const followed = this.#followed.get(key);
    if (followed && copyMd5) {
      const name = configName(key);
      // A side that comes back without its database has deleted nothing.
      if (options.delete) await from.witness.check();
      const reason =
        (!options.delete && "without --delete") ||
        (followed.era !== from.witness.era && `as ${from.name} may have lost it`) ||
        (followed.agreedMd5 !== copyMd5 && "as it was changed there");
      if (!reason) await removeConfig(to.site, name);
      const line = `${to.name} ${configText(name)}`;
      following.journal.tell(
        reason ? `! ${line} is gone from ${from.name}, but stays ${reason}` : `- ${line}`,
      );
    }
    this.#followed.delete(key);
  }

  #listen(keys: Iterable<ConfigKey>): void {
    if (!this.#link) return;
    for (const key of keys) this.#unlistened.add(key);
    if (this.#isListening || this.#unlistened.size === 0) return;
    this.#isListening = true;
    void this.following.journal
      .attempt(`listen to the configs of ${this.from.name}`, () => this.#sendListens(this.#link as Link))
      .then(() => {
        this.#isListening = false;
      });
  }

  async #sendListens(link: Link): Promise<void> {
    await nextTurn();
    while (this.#unlistened.size > 0 && link.connection?.isOpen) {
      const keys: ConfigKey[] = [];
      for (const key of this.#unlistened) {
        this.#unlistened.delete(key);
        if (keys.push(key) === LISTENS_PER_REQUEST) break;
      }
      const configListenContexts = keys.map((key) => {
        const { namespace, group, dataId } = configName(key);
        return {
          tenant: tenantOf(this.from.site, namespace),
          group,
          dataId,
          md5: this.#followed.get(key)?.md5 ?? "",
        };
      });
      const { changedConfigs = [] } = await link
        .request<{ changedConfigs?: Record<string, unknown>[] }>("ConfigBatchListenRequest", {
          listen: true,
          configListenContexts,
        })
        .catch((error): never => {
          for (const key of keys) this.#unlistened.add(key);
          throw error;
        });
      for (const changed of changedConfigs) this.#changed(changed);
    }
  }
}
