import { setTimeout as sleep } from "node:timers/promises";
import { ServerError } from "../base/errors.js";
import { joinAddress } from "../model/node-address.js";
import { SUPERVISOR } from "../runtime/protocols/supervisor.js";
import { FeedReader, type TraceListener } from "./feed-reader.js";
import { createLogger } from "./logger.js";
import { processFacts, RecentLog } from "./process-facts.js";
import { resolveSettings, type ServerOptions, type Settings } from "./settings/resolve.js";
import { Supervisor } from "./supervisor.js";

export interface Server {
  /** `host:port`, as an SDK is given it. */
  readonly address: string;
  /** As in force, with the chosen ports and every default worked out. */
  readonly settings: Readonly<Settings>;
  /** Settles once every thread and port is free, with the cause if the node failed. Never rejects. */
  readonly closed: Promise<Error | undefined>;
  /** Listeners run on the calling thread, apart from all serving. Returns a function that ends the listening. */
  onTrace(listener: TraceListener): () => void;
  /** Resolves once the node has caught up with its cluster. Rejects if it ends first. */
  ready(): Promise<void>;
  /** Hands its clients and leadership to other nodes, if there are any, and stops cleanly. Resolves once every thread and port is free. */
  stop(): Promise<void>;
  /** Ends the node as a crash would. */
  kill(): Promise<void>;
}

const READY_POLL_MS = 10;

/** Starts a node on worker threads of this process. A standalone node is ready when this resolves. */
export async function startServer(options: ServerOptions = {}): Promise<Server> {
  const settings = await resolveSettings(options);
  const recentLog = new RecentLog();
  const supervisor = new Supervisor(settings);
  const logger = await createLogger(settings, recentLog);
  const feed = new FeedReader(logger, supervisor.status, settings.logLevel);
  supervisor.office.host(SUPERVISOR, {
    report(items, reply): void {
      feed.read(items);
      reply.ok();
    },
    logLevel(change, reply): void {
      if (change) feed.setLevel(change);
      reply.ok(feed.level);
    },
    processFacts: (_nothing, reply) => reply.ok(processFacts(settings, recentLog)),
  });
  await supervisor.start();

  const address = joinAddress(settings.host, settings.port);
  logger.info(
    {
      http: `${settings.tls.http ? "https" : "http"}://${address}${settings.contextPath}`,
      grpc: joinAddress(settings.host, settings.grpcPort),
      dataDir: settings.dataDir,
      login: settings.auth,
      acceptors: settings.acceptors,
    },
    "Muster is listening",
  );
  const closed = supervisor.closed.then((cause) => {
    if (cause) logger.error({ err: cause }, "the node has failed and stopped");
    else logger.info("the node has stopped");
    return cause;
  });
  const ending = (end: () => void) => async (): Promise<void> => {
    end();
    await closed;
  };
  return {
    address,
    settings,
    closed,
    onTrace: (listener) => feed.listen(listener),
    async ready(): Promise<void> {
      while (supervisor.status.isArriving) await sleep(READY_POLL_MS);
      if (supervisor.status.heldBy === "stopping")
        throw (await closed) ?? new ServerError("unavailable", "the node has stopped");
    },
    stop: ending(() => supervisor.stop()),
    kill: ending(() => supervisor.kill()),
  };
}
