import { foundingMembership } from "../members/changes.js";
import { randomId } from "../members/ids.js";
import { FEATURE_LEVEL } from "../model/member.js";
import { membershipData } from "../model/raft-entry.js";
import type { LogWrite, Recovered } from "../model/raft-ports.js";
import { RaftLog } from "../raft/log.js";

/**
 * The write that turns a stopped node's data into a new cluster with that node as its only voter.
 * All of its log is kept, committed or not. Both ids are new, so no former member can vote with it
 * or lead it. If a crash interrupts the write, make and apply it again.
 */
export function refound(recovered: Recovered, address: string, random: () => number): LogWrite {
  const log = new RaftLog(recovered);
  const nodeId = randomId(random);
  const membership = foundingMembership([{ id: nodeId, address, featureLevel: FEATURE_LEVEL }]);
  membership.featureLevel = log.membership.featureLevel;
  const term = Math.max(recovered.state?.term ?? 0, log.lastTerm) + 1;
  const founding = { clusterId: randomId(random), membership };
  log.append(term, membershipData(membership));
  return {
    state: { nodeId, founding, term, votedFor: null, commitIndex: log.commitIndex },
    ...log.takeWrite(),
  };
}
