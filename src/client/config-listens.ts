import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type Config,
  configFields,
  FAILOVER_FOLDER,
  fromFailover,
  fromServer,
  fromServerOrSnapshot,
} from "./config-sources.js";
import { type Context, joinKey, type Key } from "./context.js";
import { ClientError, isOutage } from "./errors.js";
import { fileName } from "./local-files.js";
import type { Watcher } from "./options.js";
import { Redo } from "./redo.js";
import { repeat, tell } from "./waiting.js";

/** Given undefined when there is no such config. */
export type ConfigListener = (config: Config | undefined) => unknown;

interface Hearer {
  listener: ConfigListener;
  toldMd5: string | undefined;
}

interface Listen {
  readonly key: Key;
  readonly hearers: Set<Hearer>;
  /** Settles when the first attempt to read it is over. */
  started?: Promise<void>;
  hasStarted: boolean;
  /** Calls under way that need it. */
  holds: number;
  /** From a server, or else from the snapshot. Unset until either has spoken, which is not the same as absent. */
  known?: { config: Config | undefined };
  override?: Config | undefined;
}

interface Batch {
  keys: Key[];
  changed: Promise<Set<Key>>;
}

/** The configs that this client listens to. A server only says that one has changed; the client then fetches it. */
export class ConfigListens {
  readonly #listens = new Map<Key, Listen>();
  readonly #redo: Redo;
  #batch: Batch | undefined;

  constructor(private readonly context: Context) {
    const { link, relistenMs, refreshMs } = context;
    this.#redo = new Redo(
      link,
      "listen to",
      () => this.#listens.keys(),
      (key) => this.#agree(key),
    );
    link.on("push", ({ type, body }) => {
      if (type === "ConfigChangeNotifyRequest") this.#redo.mark(joinKey(body.group, body.dataId));
    });
    repeat(relistenMs, link.settings.closing, () => this.#redo.markAll());
    repeat(refreshMs, link.settings.closing, () => this.#readOverrides());
  }

  async add(key: Key, listener: ConfigListener, signal: AbortSignal | undefined): Promise<Watcher> {
    const listen = this.#listens.get(key) ?? { key, hearers: new Set(), holds: 0, hasStarted: false };
    const hearer = { listener, toldMd5: undefined };
    this.#listens.set(key, listen);
    listen.holds++;
    try {
      listen.started ??= this.#start(listen);
      await listen.started;
      signal?.throwIfAborted();
      listen.hearers.add(hearer);
    } finally {
      listen.holds--;
      this.#dropIfUnused(listen);
    }
    this.#tell(listen);
    return {
      close: (): void => {
        if (listen.hearers.delete(hearer)) this.#dropIfUnused(listen);
      },
    };
  }

  async #start(listen: Listen): Promise<void> {
    listen.override = await fromFailover(this.context, listen.key);
    const reading = fromServerOrSnapshot(this.context, listen.key)
      .then((config) => {
        listen.known = { config };
      })
      .catch((error) => {
        if (!isOutage(error) && !listen.override) throw error;
      })
      .then(() => {
        listen.hasStarted = true;
        this.#redo.mark(listen.key);
      });
    if (!listen.override) await reading;
  }

  async #readOverrides(): Promise<void> {
    if (this.#listens.size === 0) return;
    const mayHold = await this.context.files.mayHold(FAILOVER_FOLDER);
    for (const listen of [...this.#listens.values()]) {
      if (!listen.override && !mayHold(fileName(listen.key))) continue;
      listen.override = await fromFailover(this.context, listen.key);
      this.#tell(listen);
    }
  }

  #dropIfUnused(listen: Listen): void {
    if (listen.holds > 0 || listen.hearers.size > 0) return;
    this.#listens.delete(listen.key);
    if (listen.hasStarted) this.#redo.mark(listen.key);
  }

  /** Listens or stops, whichever is now wanted, and fetches the config if the server's differs. */
  async #agree(key: Key): Promise<void> {
    const listen = this.#listens.get(key);
    if (!listen) return void (await this.#send([key], false));
    if (!listen.hasStarted) return;
    const heldMd5 = listen.known?.config?.md5;
    const isChanged = await this.#listen(key);
    if (isChanged) listen.known = { config: await fromServer(this.context, key, {}) };
    else listen.known ??= { config: undefined };
    this.#tell(listen);
    if (!isChanged) return;
    // A server's notices can run ahead of its reads. Failing makes the next try wait.
    if (listen.known.config?.md5 === heldMd5)
      throw new ClientError("timeout", "the change is not served yet");
    // Nacos notifies only if the config differs from the md5 that it was last told.
    this.#redo.mark(key);
  }

  /** Returns whether the config has changed. The listens of one turn share a request. */
  async #listen(key: Key): Promise<boolean> {
    if (!this.#batch) {
      const keys: Key[] = [];
      const changed = nextTurn().then(() => {
        this.#batch = undefined;
        return this.#send(keys, true);
      });
      this.#batch = { keys, changed };
    }
    const { keys, changed } = this.#batch;
    keys.push(key);
    try {
      return (await changed).has(key);
    } catch (error) {
      if (isOutage(error) || keys.length === 1) throw error;
      // One config that may not be read refuses the whole batch.
      return (await this.#send([key], true)).has(key);
    }
  }

  async #send(keys: Key[], listen: boolean): Promise<Set<Key>> {
    const configListenContexts = keys.map((key) => ({
      ...configFields(this.context, key),
      md5: this.#listens.get(key)?.known?.config?.md5 ?? "",
    }));
    const { changedConfigs } = await this.context.link.request<{
      changedConfigs?: { group: string; dataId: string }[];
    }>("ConfigBatchListenRequest", { listen, configListenContexts });
    return new Set(changedConfigs?.map(({ group, dataId }) => joinKey(group, dataId)));
  }

  #tell({ hearers, override, known }: Listen): void {
    const { warn, closing } = this.context.link.settings;
    if ((!override && !known) || closing.aborted) return;
    const config = override ?? known?.config;
    const md5 = config?.md5 ?? "";
    for (const hearer of hearers) {
      if (hearer.toldMd5 === md5) continue;
      hearer.toldMd5 = md5;
      void tell(hearer.listener, config && { ...config }, warn);
    }
  }
}
