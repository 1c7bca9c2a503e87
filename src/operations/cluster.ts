import { z } from "zod";
import { quote, ServerError } from "../base/errors.js";
import { VERSION } from "../base/version.js";
import { ADMINISTER, INSPECT } from "../model/access.js";
import type { ClusterStatus, MemberStatus, NodeReport } from "../model/cluster-status.js";
import { FEATURE_LEVEL, type Member } from "../model/member.js";
import { ADDRESS_FORM, findNode, readAddress } from "../model/node-address.js";
import type { RaftStatus } from "../model/raft.js";
import type { Hold } from "../runtime/node-status.js";
import { DRAIN } from "../runtime/protocols/drain.js";
import { RAFT } from "../runtime/protocols/raft.js";
import { nothing, text, unsetAs } from "./fields.js";
import { askMembers, askNode, countConnections, type NodeQuestion } from "./node-questions.js";
import { operation } from "./operation.js";
import type { Services } from "./services.js";

function stateOf({ role, leaderId }: RaftStatus, heldBy: Hold | undefined): NodeReport["state"] {
  if (role === "removed") return "removed";
  if (heldBy) return heldBy === "draining" || heldBy === "stopping" ? "draining" : "starting";
  return leaderId === null ? "isolated" : "up";
}

export const REPORT: NodeQuestion<null, NodeReport> = {
  name: "report",
  async answer(_nothing, services) {
    const connections = await countConnections(services);
    const raft = await services.office.mailbox(RAFT).ask("status", null);
    const { role, term, appliedIndex, lag, diskFull, staleReads } = raft;
    const state = stateOf(raft, services.status.heldBy);
    return {
      state,
      role,
      term,
      appliedIndex,
      lag,
      connections,
      diskFull,
      staleReads,
      version: VERSION,
      featureLevel: FEATURE_LEVEL,
    };
  },
};

const SET_DRAINING: NodeQuestion<boolean, void> = {
  name: "set-draining",
  answer: (draining, { office }) => office.mailbox(DRAIN).ask("setDraining", draining),
};

export const CLUSTER_QUESTIONS: NodeQuestion[] = [REPORT, SET_DRAINING];

const node = text(300).min(1, "may not be empty");
/** An operator needs these most when a node is not ready. */
const ADMINISTRATION = { claims: () => [ADMINISTER], whileUnready: true as const };

function memberNamed({ consensus }: Services, name: string): Member {
  return findNode(consensus.view?.members ?? [], name);
}

/** As this node sees it, with or without a leader. `selfAddress` is for a node that is not a member. */
export const readClusterStatus = operation({
  name: "cluster.status",
  input: z.object({ selfAddress: z.string() }),
  ...ADMINISTRATION,
  claims: () => [INSPECT],
  async handle({ selfAddress }, _caller, services): Promise<ClusterStatus> {
    const raft = await services.office.mailbox(RAFT).ask("status", null);
    const { clusterId, leaderId, featureLevel, nodeId: selfId, members } = raft;
    const outsider = members.some(({ id }) => id === selfId)
      ? []
      : [{ id: selfId, address: selfAddress, voter: false }];
    const listed = [...members, ...outsider].sort((a, b) =>
      a.address.localeCompare(b.address, "en", { numeric: true }),
    );
    const reports = await askMembers(services, listed, REPORT, null);
    const nodes = listed.map(
      ({ id, address, voter }, at): MemberStatus => ({
        id,
        address,
        voter,
        ...(reports[at] ?? { state: "down" }),
      }),
    );
    return { clusterId, leaderId, featureLevel, selfId, nodes };
  },
});

export const addNode = operation({
  name: "cluster.add",
  input: z.object({ address: node.transform(readAddress).pipe(z.string(`must be ${ADDRESS_FORM}`)) }),
  ...ADMINISTRATION,
  handle: ({ address }, _caller, { office }) => office.mailbox(RAFT).ask("addMember", { address }),
});

export const removeNode = operation({
  name: "cluster.remove",
  input: z.object({ node }),
  ...ADMINISTRATION,
  handle: (input, _caller, services) =>
    services.office.mailbox(RAFT).ask("removeMember", { id: memberNamed(services, input.node).id }),
});

export const transferLeadership = operation({
  name: "cluster.transfer-leader",
  input: z.object({ node: unsetAs(node, undefined) }),
  ...ADMINISTRATION,
  async handle(input, _caller, services) {
    const to = input.node === undefined ? undefined : memberNamed(services, input.node).id;
    if (to && (await askNode(services, to, REPORT, null)).state === "draining") {
      throw new ServerError(
        "conflict",
        `${quote(input.node as string)} is draining, and would hand leadership on`,
      );
    }
    return services.office.mailbox(RAFT).ask("transferLeadership", { to });
  },
});

/** To the highest level that any member knows, so that a half-done upgrade is refused by an old node too. */
export const finishUpgrade = operation({
  name: "cluster.finish-upgrade",
  input: nothing,
  ...ADMINISTRATION,
  async handle(_input, _caller, { office }): Promise<number> {
    const raft = office.mailbox(RAFT);
    const { members } = await raft.ask("status", null);
    const level = Math.max(FEATURE_LEVEL, ...members.map(({ featureLevel }) => featureLevel));
    await raft.ask("raiseFeatureLevel", level);
    return level;
  },
});

/** Answered at once. The node's status shows its connections going. */
export const setDraining = operation({
  name: "cluster.drain",
  input: z.object({ node, draining: z.boolean() }),
  ...ADMINISTRATION,
  handle: (input, _caller, services) =>
    askNode(services, memberNamed(services, input.node).id, SET_DRAINING, input.draining),
});

/** For the node that is asked, until it stops. */
export const setStaleReads = operation({
  name: "cluster.stale-reads",
  input: z.object({ allowed: z.boolean() }),
  ...ADMINISTRATION,
  handle: (input, _caller, { office }) => office.mailbox(RAFT).ask("setStaleReads", input),
});
