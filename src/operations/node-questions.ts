import type { z } from "zod";
import { ServerError } from "../base/errors.js";
import type { Member, NodeId } from "../model/member.js";
import type { Address, Mailbox } from "../runtime/mailbox.js";
import {
  type ConnectionViewsProtocol,
  connectionViewsAddress,
} from "../runtime/protocols/connection-views.js";
import { type AnswererProtocol, PEERS } from "../runtime/protocols/distro.js";
import { acceptorThread } from "../runtime/protocols/thread.js";
import { replyWith } from "./reply-with.js";
import type { Services } from "./services.js";

/** Something that only a node itself knows or can do. The asker has authorized its caller. */
export interface NodeQuestion<Data = never, Answer = unknown> {
  /** Spoken between nodes: never change it. */
  name: string;
  /** Checks what another node sends. A question that ignores its data needs none. */
  data?: z.ZodType;
  answer(data: Data, services: Services): Promise<Answer>;
}

const TIMEOUT_MS = 3000;
const ANSWERER: Address<AnswererProtocol> = `questions@${acceptorThread(0)}`;

/** To be called on the first acceptor. */
export function answerQuestions(services: Services, questions: NodeQuestion[]): void {
  const { office } = services;
  office.host(ANSWERER, {
    answer({ handler, data }, reply): void {
      const question = questions.find(({ name }) => name === handler) as NodeQuestion;
      if (question.data?.safeParse(data).success === false)
        throw new ServerError("invalid", `the question "${handler}" is malformed`);
      replyWith(reply, question.answer(data as never, services));
    },
  });
  for (const { name } of questions) office.mailbox(PEERS).tell("serve", { handler: name, address: ANSWERER });
}

export function askNode<Data, Answer>(
  services: Services,
  node: NodeId,
  question: NodeQuestion<Data, Answer>,
  data: Data,
): Promise<Answer> {
  if (node === services.consensus.view?.nodeId) return question.answer(data, services);
  const asked = { node, handler: question.name, data, timeoutMs: TIMEOUT_MS };
  return services.office.mailbox(PEERS).ask("ask", asked) as Promise<Answer>;
}

/** A member that does not answer has no answer. */
export function askMembers<Data, Answer>(
  services: Services,
  members: readonly Pick<Member, "id">[],
  question: NodeQuestion<Data, Answer>,
  data: Data,
): Promise<(Answer | undefined)[]> {
  return Promise.all(members.map(({ id }) => askNode(services, id, question, data).catch(() => undefined)));
}

/** A node that is not a member, yet or any more, can still speak for itself. */
export function membersAndSelf({ consensus: { view } }: Services): Pick<Member, "id" | "address">[] {
  if (!view) throw new ServerError("unavailable", "this node is not ready: starting");
  const isMember = view.members.some(({ id }) => id === view.nodeId);
  return isMember ? view.members : [...view.members, { id: view.nodeId, address: "the node asked" }];
}

/** Joins the lists of all the nodes that answer. The clients of one that does not are out of reach too. */
export async function gather<Data, Item>(
  services: Services,
  question: NodeQuestion<Data, Item[]>,
  data: Data,
): Promise<Item[]> {
  const members = services.consensus.view?.members ?? [];
  if (members.length < 2) return question.answer(data, services);
  return (await askMembers(services, members, question, data)).flatMap((list) => list ?? []);
}

export function acceptorThreadsOf({ threads }: Services): string[] {
  return threads.map((_, index) => acceptorThread(index)).filter((name) => threads.includes(name));
}

export function acceptorsOf(services: Services): Mailbox<ConnectionViewsProtocol>[] {
  return acceptorThreadsOf(services).map((thread) => services.office.mailbox(connectionViewsAddress(thread)));
}

export function askAcceptors<Answer>(
  services: Services,
  ask: (acceptor: Mailbox<ConnectionViewsProtocol>) => Promise<Answer>,
): Promise<Answer[]> {
  return Promise.all(acceptorsOf(services).map(ask));
}

export async function countConnections(services: Services): Promise<number> {
  const counts = await askAcceptors(services, (acceptor) => acceptor.ask("connectionCount", undefined));
  return counts.reduce((sum, count) => sum + count, 0);
}
