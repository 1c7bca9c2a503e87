import type { Readable } from "node:stream";
import { ServerError } from "../base/errors.js";
import { ADMINISTER } from "../model/access.js";
import type { Caller } from "./caller.js";
import { nothing } from "./fields.js";
import { operation } from "./operation.js";
import type { Services } from "./services.js";

const NAME = "backup.take";
/** Each makes the config store keep the pages that later writes replace. */
const MOST_BACKUPS_PER_ACCEPTOR = 2;
const underWay = new WeakMap<Services, Set<Readable>>();

/** A backup holds the key that signs tokens, so once there is one, it needs a login even where nothing else does. */
async function guardKeys(caller: Caller, { access }: Services): Promise<void> {
  await access.directory.sync();
  if (access.directory.state.keys.length === 0) return;
  const allows = await access.gate(caller, { name: NAME, alwaysGuarded: true });
  if (!allows(ADMINISTER)) throw new ServerError("denied", "not permitted to administer this server");
}

export const takeBackup = operation({
  name: NAME,
  input: nothing,
  claims: () => [ADMINISTER],
  async handle(_input, caller, services): Promise<Readable> {
    const { openBackup } = await import("./backup-stream.js");
    const backup = await openBackup(services, services.consensus);
    const open = underWay.get(services) ?? new Set();
    underWay.set(services, open);
    try {
      // After it is opened, so that no key can be in it that this check has not seen.
      await guardKeys(caller, services);
      if (open.size >= MOST_BACKUPS_PER_ACCEPTOR)
        throw new ServerError("overloaded", "other backups are being taken from this node; retry after them");
    } catch (error) {
      backup.destroy();
      throw error;
    }
    open.add(backup);
    return backup.once("close", () => open.delete(backup));
  },
});
