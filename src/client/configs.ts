import { type ConfigListener, ConfigListens } from "./config-listens.js";
import { type Config, configFields, fromFailover, fromServerOrSnapshot } from "./config-sources.js";
import { type Context, keyFor } from "./context.js";
import { ClientError } from "./errors.js";
import type { CallOptions, Watcher } from "./options.js";
import { abortableWatcher } from "./waiting.js";

export interface PublishOptions extends CallOptions {
  /** `text`, `json`, `xml`, `yaml`, `html`, `properties` or `toml`. */
  type?: string;
  description?: string;
}

/** The protocol has no code for a failed comparison: these are the words of Nacos and of Muster. */
const MD5_DIFFERS = /md5 may have changed|has changed: its MD5/;

/** Configuration. */
export class Configs {
  readonly #context: Context;
  readonly #listens: ConfigListens;

  constructor(context: Context) {
    this.#context = context;
    this.#listens = new ConfigListens(context);
  }

  /** From its failover file, else a server, else its snapshot. Undefined only if a server says there is none. */
  async get(dataId: string, options: CallOptions = {}): Promise<Config | undefined> {
    const key = keyFor(this.#context, dataId, options);
    return (
      (await fromFailover(this.#context, key)) ?? fromServerOrSnapshot(this.#context, key, options.signal)
    );
  }

  publish(dataId: string, content: string, options: PublishOptions = {}): Promise<void> {
    return this.#publish(dataId, content, undefined, options);
  }

  /** Publishes unless the config has another md5, and returns whether it did. An absent config is created. */
  async compareAndSet(
    dataId: string,
    md5: string,
    content: string,
    options: PublishOptions = {},
  ): Promise<boolean> {
    // Servers take a blank for "no condition".
    if (!/^[\da-f]{32}$/.test(md5)) throw new TypeError("md5 must be 32 lower-case hexadecimal digits");
    try {
      await this.#publish(dataId, content, md5, options);
      return true;
    } catch (error) {
      if (error instanceof ClientError && MD5_DIFFERS.test(error.message)) return false;
      throw error;
    }
  }

  async remove(dataId: string, options: CallOptions = {}): Promise<void> {
    await this.#write("ConfigRemoveRequest", dataId, {}, options);
  }

  /** The listener hears first of the config as it is, before this resolves if that is known, and then of each change. */
  async listen(dataId: string, listener: ConfigListener, options: CallOptions = {}): Promise<Watcher> {
    const key = keyFor(this.#context, dataId, options);
    return abortableWatcher(this.#listens.add(key, listener, options.signal), options.signal);
  }

  #publish(
    dataId: string,
    content: string,
    casMd5: string | undefined,
    options: PublishOptions,
  ): Promise<void> {
    const additionMap = { type: options.type, desc: options.description };
    return this.#write("ConfigPublishRequest", dataId, { content, casMd5, additionMap }, options);
  }

  async #write(type: string, dataId: string, fields: object, options: CallOptions): Promise<void> {
    const config = configFields(this.#context, keyFor(this.#context, dataId, options));
    await this.#context.link.request(type, { ...config, ...fields }, { signal: options.signal, once: true });
  }
}
