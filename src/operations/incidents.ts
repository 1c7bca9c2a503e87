import { z } from "zod";
import { quote, ServerError } from "../base/errors.js";
import { LOG_LEVELS, type LogLevel } from "../base/log.js";
import { VERSION } from "../base/version.js";
import { ADMINISTER, INSPECT } from "../model/access.js";
import type { Diagnostics, NodeDiagnostics, NodeLogLevel } from "../model/diagnostics.js";
import type { EventType } from "../model/events.js";
import { findNode } from "../model/node-address.js";
import type { Disconnection } from "../runtime/protocols/connection-views.js";
import { type LogLevelChange, SUPERVISOR } from "../runtime/protocols/supervisor.js";
import { SWITCHES } from "../runtime/protocols/switches.js";
import { readClusterStatus } from "./cluster.js";
import { openHistory } from "./event-pages.js";
import { EVENT_COVERAGE, EVENT_SEARCH, newestFirst } from "./event-scan.js";
import { nothing, text, wholeNumber } from "./fields.js";
import { gatherMetrics } from "./monitoring.js";
import { askAcceptors, askMembers, membersAndSelf, type NodeQuestion } from "./node-questions.js";
import { operation } from "./operation.js";
import type { Services } from "./services.js";

/* What an operator does on a bad night. None of it needs a leader. */

const levelFields = {
  level: z.enum(LOG_LEVELS, `must be one of ${LOG_LEVELS.join(", ")}`),
  forSeconds: wholeNumber(1, 7 * 86_400).optional(),
};
const disconnection = z.object({ clientId: text(256), unlist: z.boolean().default(false) });

const LOG_LEVEL: NodeQuestion<LogLevelChange | null, LogLevel> = {
  name: "log-level",
  data: z.object(levelFields).nullable(),
  answer: (change, { office }) => office.mailbox(SUPERVISOR).ask("logLevel", change),
};

const DISCONNECT: NodeQuestion<Disconnection, boolean> = {
  name: "disconnect",
  data: disconnection,
  answer: async (order, services) =>
    (await askAcceptors(services, (acceptor) => acceptor.ask("disconnect", order))).includes(true),
};

const DIAGNOSTICS: NodeQuestion<null, Omit<NodeDiagnostics, "address">> = {
  name: "diagnostics",
  answer: async (_nothing, services) => ({
    ...(await services.office.mailbox(SUPERVISOR).ask("processFacts", undefined)),
    metrics: await gatherMetrics(services),
  }),
};

export const INCIDENT_QUESTIONS: NodeQuestion[] = [
  EVENT_COVERAGE,
  EVENT_SEARCH,
  LOG_LEVEL,
  DISCONNECT,
  DIAGNOSTICS,
];

async function askLogLevels(
  services: Services,
  change: LogLevelChange | null,
  node?: string,
): Promise<NodeLogLevel[]> {
  const all = membersAndSelf(services);
  const members = node === undefined ? all : [findNode(all, node)];
  const levels = await askMembers(services, members, LOG_LEVEL, change);
  return members.map(({ address }, at) => ({ address, level: levels[at] ?? null }));
}

export const readLogLevels = operation({
  name: "log-level.read",
  input: nothing,
  claims: () => [INSPECT],
  whileUnready: true,
  handle: (_input, _caller, services) => askLogLevels(services, null),
});

export const setLogLevel = operation({
  name: "log-level.set",
  input: z.object({ ...levelFields, node: text(300).optional() }),
  claims: () => [ADMINISTER],
  whileUnready: true,
  handle: ({ node, ...change }, _caller, services) => askLogLevels(services, change, node),
});

/** Answers with the address of the node that had the connection. */
export const disconnectClient = operation({
  name: "client.disconnect",
  input: disconnection,
  claims: () => [ADMINISTER],
  whileUnready: true,
  async handle(order, _caller, services): Promise<string> {
    const members = membersAndSelf(services);
    const answers = await askMembers(services, members, DISCONNECT, order);
    const holder = members[answers.indexOf(true)];
    if (holder) return holder.address;
    const silent = members.filter((_member, at) => answers[at] === undefined).map(({ address }) => address);
    const missing = `connection ${quote(order.clientId)}`;
    throw silent.length === 0
      ? new ServerError("not-found", `no node has the ${missing}`)
      : new ServerError(
          "unavailable",
          `${silent.join(", ")} did not answer, and no other node has the ${missing}`,
        );
  },
});

const TROUBLE: EventType[][] = [
  ["node", "dropped"],
  ["deregister"],
  ["health"],
  ["disconnect"],
  ["push-failed"],
];
const EVENTS_OF_EACH_KIND = 200;

export const takeDiagnostics = operation({
  name: "diagnostics.take",
  input: nothing,
  claims: () => [INSPECT],
  whileUnready: true,
  async handle(_input, caller, services, allows): Promise<Diagnostics> {
    const members = membersAndSelf(services);
    const [cluster, switches, answers, read] = await Promise.all([
      readClusterStatus.handle({ selfAddress: "" }, caller, services, allows),
      services.office.mailbox(SWITCHES).ask("read", undefined),
      askMembers(services, members, DIAGNOSTICS, null),
      openHistory(services),
    ]);
    const events = [];
    for (const types of TROUBLE) events.push(...(await read({ types, limit: EVENTS_OF_EACH_KIND })).events);
    return {
      format: 1,
      version: VERSION,
      takenAt: new Date(services.clock.wallMs()).toISOString(),
      cluster,
      switches,
      nodes: members.flatMap(({ address }, at) => (answers[at] ? [{ address, ...answers[at] }] : [])),
      unanswered: members.filter((_member, at) => !answers[at]).map(({ address }) => address),
      events: events.sort(newestFirst),
    };
  },
});
