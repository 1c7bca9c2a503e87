import { existsSync } from "node:fs";
import { join } from "node:path";
import { LogWriter } from "../actors/log-writer.js";
import { refound } from "../actors/raft-refound.js";
import { ServerError } from "../base/errors.js";
import type { Member } from "../model/member.js";
import { RaftLog } from "../raft/log.js";
import { lockDirectory } from "../storage/directory-lock.js";
import { LocalFileSystem } from "../storage/local-file-system.js";
import { recover } from "../storage/recovery.js";
import { unseededRandom } from "./random.js";

/** What a stopped node's data says. Of several survivors, the one with the latest term, then index, has the most. */
export interface Survivor {
  clusterId: string;
  self: Member;
  others: Member[];
  lastTerm: number;
  lastIndex: number;
}

/**
 * Makes a stopped node the only voter of a new cluster that has its data, if `approve` resolves to
 * true. The directory stays locked from the look to the write.
 */
export async function recoverCluster(
  dataDir: string,
  approve: (survivor: Survivor) => Promise<boolean>,
): Promise<boolean> {
  if (!existsSync(join(dataDir, "format")))
    throw new ServerError("invalid", `${dataDir} is not a node's data directory`);
  const lock = lockDirectory(dataDir);
  try {
    const { recovered, tail } = recover(new LocalFileSystem(dataDir));
    const { membership, lastTerm, lastIndex } = new RaftLog(recovered);
    const clusterId = recovered.state?.founding?.clusterId;
    const self = membership.members.find(({ id }) => id === recovered.state?.nodeId);
    if (!clusterId || !self) {
      throw new ServerError(
        "invalid",
        `${dataDir} is of a node that never joined a cluster, or was removed from it`,
      );
    }
    const others = membership.members.filter((member) => member !== self);
    if (!(await approve({ clusterId, self, others, lastTerm, lastIndex }))) return false;
    await new Promise<void>((resolve, reject) => {
      const store = new LogWriter(dataDir, tail, { onSynced(): void {}, onFailure: reject });
      store.write(refound(recovered, self.address, unseededRandom), () => resolve(store.close()));
    });
    return true;
  } finally {
    lock.release();
  }
}
