import type { ClusterStatus, MemberStatus, NodeState } from "../../model/cluster-status.js";
import { splitAddress } from "../../model/node-address.js";
import {
  addNode,
  finishUpgrade,
  readClusterStatus,
  removeNode,
  setDraining,
  setStaleReads,
  transferLeadership,
} from "../../operations/cluster.js";
import type { Call } from "./call.js";
import { enveloped } from "./reply.js";
import { type Route, under } from "./route.js";

const OURS = "/v3/muster/cluster";
const V1 = "/v1/core/cluster";
const LATER = ["/v2/core/cluster/node", "/v3/admin/core/cluster/node"];

const NACOS_STATES: Record<NodeState, string> = {
  starting: "STARTING",
  up: "UP",
  isolated: "ISOLATION",
  draining: "DOWN",
  removed: "DOWN",
  down: "DOWN",
};

function statusOf(call: Call): Promise<ClusterStatus> {
  return call.run(readClusterStatus, { selfAddress: call.site.settings.advertise });
}

async function selfOf(call: Call): Promise<MemberStatus> {
  const { nodes, selfId } = await statusOf(call);
  return nodes.find(({ id }) => id === selfId) as MemberStatus;
}

function memberShape({ address, state, ...extendInfo }: MemberStatus): object {
  const { host: ip, port } = splitAddress(address);
  return { ip, port, address, state: NACOS_STATES[state], extendInfo, abilities: {} };
}

export const CLUSTER_ROUTES: Route[] = [
  {
    at: [`GET ${OURS}`],
    summary: "Report each node's state, role and connections",
    serve: statusOf,
  },
  {
    at: [`POST ${OURS}/members`],
    summary: "Invite the empty node at an address",
    takes: "address*",
    serve: (call) => call.run(addNode, { address: call.text("address") }),
  },
  {
    at: [`DELETE ${OURS}/members`],
    summary: "Remove a member, named by id or address",
    takes: "node*",
    serve: (call) => call.run(removeNode, { node: call.text("node") }),
  },
  {
    at: [`PUT ${OURS}/leader`],
    summary: "Hand leadership to the named voter, or to the best placed",
    takes: "node",
    serve: (call) => call.run(transferLeadership, { node: call.text("node") }),
  },
  {
    at: [`PUT ${OURS}/feature-level`],
    summary: "Finish an upgrade: turn on what the new release adds, which ends the way back",
    serve: (call) => call.run(finishUpgrade),
  },
  {
    at: [`PUT ${OURS}/drain`],
    summary: "Have a node send its clients away, or serve again",
    takes: "node* draining*",
    serve: (call) => call.run(setDraining, { node: call.text("node"), draining: call.boolean("draining") }),
  },
  {
    at: [`PUT ${OURS}/stale-reads`],
    summary: "Let this node answer config reads from what it has while it has no leader",
    takes: "allowed*",
    serve: (call) => call.run(setStaleReads, { allowed: call.boolean("allowed") }),
  },
  {
    at: [`GET ${V1}/nodes`, ...under(LATER, "GET", "/list")],
    summary: "List the nodes",
    takes: (version) => (version === 1 ? "keyword" : "address state"),
    async serve(call) {
      const prefix = call.text(call.version === 1 ? "keyword" : "address") ?? "";
      const wanted = call.text("state")?.toUpperCase();
      const nodes = (await statusOf(call)).nodes.filter(
        ({ address, state }) => address.startsWith(prefix) && (!wanted || NACOS_STATES[state] === wanted),
      );
      return enveloped(call, nodes.map(memberShape));
    },
  },
  {
    at: under([V1, ...LATER], "GET", "/self"),
    summary: "Describe this node",
    serve: async (call) => enveloped(call, memberShape(await selfOf(call))),
  },
  {
    at: [`GET ${V1}/health`, ...under(LATER, "GET", "/self/health")],
    summary: "Tell this node's state",
    serve: async (call) => enveloped(call, NACOS_STATES[(await selfOf(call)).state]),
  },
];
