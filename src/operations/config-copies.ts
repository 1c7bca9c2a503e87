import { LRUCache } from "lru-cache";
import type { ConfigKey, ServedVersion } from "../model/config.js";
import { ChangeStamps } from "../runtime/change-stamps.js";
import type { Mailbox } from "../runtime/mailbox.js";
import type { ConfigProtocol } from "../runtime/protocols/config.js";

const VERSION_CACHE_BYTES = 24 * 2 ** 20;
const CONTENT_CACHE_BYTES = 48 * 2 ** 20;
const OVERHEAD_BYTES = 400;
const GRAY_ADDRESS_BYTES = 48;

export interface ServedConfig {
  version: ServedVersion;
  /** The same object for as long as it is cached, so that a door can keep an encoding beside it. */
  content: Buffer;
}

interface Copy {
  readonly slot: number;
  /** The config's change stamp from before its versions were fetched. */
  readonly stamp: number;
  readonly versions: ServedVersion[] | Promise<ServedVersion[]>;
}

function sizeOf({ versions }: Copy, key: ConfigKey): number {
  let bytes = OVERHEAD_BYTES + key.length;
  for (const { gray, encryptedDataKey } of Array.isArray(versions) ? versions : []) {
    bytes +=
      OVERHEAD_BYTES +
      encryptedDataKey.length +
      (gray?.kind === "ips" ? gray.ips.length * GRAY_ADDRESS_BYTES : 0);
  }
  return bytes;
}

/**
 * This acceptor's copies of configs, as new as this node's state. Versions are checked against the
 * change stamp at each use. A content never changes under its id. Those who miss together share a fetch.
 */
export class ConfigCopies {
  private readonly copies = new LRUCache<ConfigKey, Copy>({
    maxSize: VERSION_CACHE_BYTES,
    sizeCalculation: sizeOf,
  });
  private readonly contents = new LRUCache<number, Buffer | Promise<Buffer | undefined>>({
    maxSize: CONTENT_CACHE_BYTES,
  });

  constructor(
    private readonly configs: Mailbox<ConfigProtocol>,
    private readonly stamps: ChangeStamps,
  ) {}

  versions(key: ConfigKey): ServedVersion[] | Promise<ServedVersion[]> {
    const held = this.copies.get(key);
    if (held && held.stamp === this.stamps.read(held.slot)) return held.versions;
    const slot = ChangeStamps.slotOf(key);
    const stamp = this.stamps.read(slot);
    const fetched = this.configs.ask("versions", key).then((versions) => {
      if (this.copies.peek(key)?.versions === fetched) this.copies.set(key, { slot, stamp, versions });
      return versions;
    });
    this.copies.set(key, { slot, stamp, versions: fetched });
    return fetched;
  }

  async read(
    key: ConfigKey,
    choose: (versions: ServedVersion[]) => ServedVersion | undefined,
  ): Promise<ServedConfig | undefined> {
    for (;;) {
      const version = choose(await this.versions(key));
      if (!version) return undefined;
      const content = await this.content(version);
      // Otherwise the version was replaced, and its history dropped, between the two fetches.
      if (content) return { version, content };
    }
  }

  private content({ contentId, contentBytes }: ServedVersion): Buffer | Promise<Buffer | undefined> {
    const held = this.contents.get(contentId);
    if (held) return held;
    const size = contentBytes + OVERHEAD_BYTES;
    const fetched = this.configs.ask("content", contentId).then((bytes) => {
      const content = bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      this.contents.set(contentId, content, { size });
      return content;
    });
    this.contents.set(contentId, fetched, { size });
    return fetched;
  }
}
