import { ServerError } from "../base/errors.js";
import type { ConfigItem, ConfigKey } from "../model/config.js";
import type {
  ConfigCommandBody,
  ConfigCommandKind,
  ConfigCommandResult,
  Refusal,
} from "../model/config-commands.js";
import type { Mailbox } from "../runtime/mailbox.js";
import type { ConfigProtocol } from "../runtime/protocols/config.js";
import type { Services } from "./services.js";

/** The most content that one answer may gather in memory. */
const MAX_GATHERED_BYTES = 128 * 2 ** 20;
const CONFIGS_PER_MESSAGE = 250;

export function propose<Kind extends ConfigCommandKind>(
  { consensus }: Services,
  kind: Kind,
  body: ConfigCommandBody<Kind>,
): Promise<ConfigCommandResult<Kind>> {
  return consensus.propose("config", [kind, body]);
}

export function throwIfRefused(refusal: Refusal | undefined): void {
  if (refusal) throw ServerError.from(refusal);
}

/** The config actor, once it holds every write that was acknowledged before this call. */
export async function currentConfigs({ consensus, configs }: Services): Promise<Mailbox<ConfigProtocol>> {
  await consensus.readBarrier();
  return configs;
}

/** The main version of each config, by key or id, or undefined where there is none. */
export async function describeAll(
  configs: Mailbox<ConfigProtocol>,
  wanted: (ConfigKey | number)[],
  withContent: boolean,
): Promise<(ConfigItem | undefined)[]> {
  const items: (ConfigItem | undefined)[] = [];
  let bytes = 0;
  while (items.length < wanted.length) {
    const next = wanted.slice(items.length, items.length + CONFIGS_PER_MESSAGE);
    for (const item of await configs.ask("describe", { configs: next, withContent })) {
      items.push(item);
      bytes += (item?.content ? item.contentBytes : 0) + (item?.details.schema?.length ?? 0);
    }
    if (bytes > MAX_GATHERED_BYTES) {
      throw new ServerError(
        "invalid",
        `these configs hold more than ${MAX_GATHERED_BYTES} bytes; ask for fewer at a time`,
      );
    }
  }
  return items;
}
