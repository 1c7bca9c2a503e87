import { setTimeout as sleep } from "node:timers/promises";
import { Argument, Command } from "commander";
import type { AdminClient, ClusterStatus, MemberStatus } from "../client/admin/index.js";
import { findNode } from "../model/node-address.js";
import { type AdminFlags, adminOf, table, withAdminFlags } from "./admin.js";
import { recoverCommand } from "./cluster-recover.js";
import { EXIT, type Flags, printJson } from "./everyday.js";

const POLL_MS = 100;
const DRAIN_WAIT_MS = 120_000;
const NODE = "its address or id";

function rowOf(node: MemberStatus): (string | number)[] {
  if (node.state === "down")
    return [node.address, node.state, node.voter ? "voter" : "learner", "-", "-", "-", "-", node.id];
  const remarks = [node.diskFull && "disk full", node.staleReads && "stale reads"].filter(Boolean);
  const state = [node.state, ...remarks].join(", ");
  return [
    node.address,
    state,
    node.role,
    node.connections,
    node.appliedIndex,
    node.lag,
    node.version,
    node.id,
  ];
}

function verdictOf({ clusterId, leaderId, nodes }: ClusterStatus): string {
  if (clusterId === null)
    return "This node has not founded or joined a cluster yet; its log says what it waits for.";
  const voters = nodes.filter(({ voter }) => voter);
  const answering = voters.filter(({ state }) => state !== "down").length;
  const spare = answering - Math.floor(voters.length / 2) - 1;
  const outlook = leaderId === null ? "there is NO LEADER" : `${Math.max(0, spare)} more may fail`;
  return `Cluster ${clusterId}: ${answering} of ${voters.length} voters answer; ${outlook}.`;
}

function upgradeNoteOf({ clusterId, featureLevel, nodes }: ClusterStatus): string {
  const upgraded = nodes.filter((node) => node.state !== "down" && node.featureLevel > featureLevel).length;
  if (clusterId === null || upgraded === 0) return "";
  return (
    `\nAn upgrade has reached ${upgraded} of ${nodes.length} nodes, and can be rolled back. ` +
    "Its new features wait for `muster cluster finish-upgrade`."
  );
}

async function status(flags: Flags): Promise<void> {
  const cluster = await adminOf(flags).cluster.status();
  const heading = ["ADDRESS", "STATE", "ROLE", "CONNECTIONS", "APPLIED", "LAG", "RELEASE", "ID"];
  if (flags.json) printJson(cluster);
  else
    console.log(
      `${table([heading, ...cluster.nodes.map(rowOf)])}\n\n${verdictOf(cluster)}${upgradeNoteOf(cluster)}`,
    );
  if (cluster.leaderId === null) process.exitCode = EXIT.failed;
}

async function add(address: string, flags: AdminFlags): Promise<void> {
  await adminOf(flags).cluster.add(address);
  console.log(`${address} is a member. It votes once it has caught up.`);
}

/** Leadership is waited for only while there is a voter to take it. */
async function drainFully({ cluster }: AdminClient, name: string): Promise<void> {
  await cluster.setDraining(name, true);
  const deadlineMs = performance.now() + DRAIN_WAIT_MS;
  for (;;) {
    const { nodes } = await cluster.status();
    const node = findNode(nodes, name);
    if (node.state !== "draining") throw new Error(`${name} is ${node.state}, and no longer draining`);
    const mustHandOver = node.role === "leader" && nodes.some(({ voter, state }) => voter && state === "up");
    if (node.connections === 0 && !mustHandOver) return;
    if (performance.now() > deadlineMs) {
      throw new Error(`${name} is still draining, as ${node.role} with ${node.connections} connections`);
    }
    await sleep(POLL_MS);
  }
}

async function drain(name: string, flags: AdminFlags & { undo?: boolean }): Promise<void> {
  const admin = adminOf(flags);
  if (flags.undo) await admin.cluster.setDraining(name, false);
  else await drainFully(admin, name);
  console.log(
    flags.undo ? `${name} takes clients again.` : `${name} is drained until it restarts or you give --undo.`,
  );
}

async function remove(name: string, flags: AdminFlags): Promise<void> {
  const admin = adminOf(flags);
  const { nodes } = await admin.cluster.status();
  const { id, address, state } = findNode(nodes, name);
  const hasHeir = nodes.some((other) => other.id !== id && other.state === "up");
  if (hasHeir && (state === "up" || state === "draining")) await drainFully(admin, id);
  try {
    await admin.cluster.remove(id);
  } catch (error) {
    if (hasHeir && state === "up") await admin.cluster.setDraining(id, false).catch(() => {});
    throw error;
  }
  console.log(
    `${address} is removed. Stop it, and take it out of the member lists and the clients' addresses.`,
  );
}

async function transferLeader(name: string | undefined, flags: AdminFlags): Promise<void> {
  const { cluster } = adminOf(flags);
  await cluster.transferLeader(name);
  const { nodes, leaderId } = await cluster.status();
  console.log(`${nodes.find(({ id }) => id === leaderId)?.address ?? "No node"} leads.`);
}

async function finishUpgrade(flags: AdminFlags): Promise<void> {
  const level = await adminOf(flags).cluster.finishUpgrade();
  console.log(`Feature level ${level} is in force. Releases that stop below it cannot run in this cluster.`);
}

async function staleReads(choice: "on" | "off", flags: AdminFlags): Promise<void> {
  await adminOf(flags).cluster.setStaleReads(choice === "on");
  console.log(`Stale reads are ${choice} at ${flags.address}.`);
}

export function clusterCommand(): Command {
  const cluster = new Command("cluster").description("look at a cluster, and change its members");
  const command = (name: string, description: string): Command =>
    withAdminFlags(cluster.command(name).description(description));
  command("status", "show each node's state; fails if there is no leader")
    .option("--json", "print JSON")
    .action(status);
  command("add", "invite a running node that has an empty data directory")
    .argument("<host:port>", "its HTTP address")
    .action(add);
  command("remove", "drain a node if it is up, and take it out of the cluster for good")
    .argument("<node>", NODE)
    .action(remove);
  command("drain", "move a node's clients and leadership to the others, and leave it running")
    .argument("<node>", NODE)
    .option("--undo", "let it take clients again")
    .action(drain);
  command("transfer-leader", "make another voter the leader")
    .argument("[node]", `${NODE}; without it, the best placed`)
    .action(transferLeader);
  command(
    "finish-upgrade",
    "turn on what a new release adds, once every node runs it; ends the way back",
  ).action(finishUpgrade);
  command("stale-reads", "let one node answer config reads from what it has while there is no leader")
    .addArgument(new Argument("<choice>").choices(["on", "off"]))
    .action(staleReads);
  return cluster.addCommand(recoverCommand());
}
