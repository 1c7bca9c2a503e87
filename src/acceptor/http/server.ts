import type { Server } from "node:http";
import fastify from "fastify";
import type { Dispatcher } from "../../operations/dispatcher.js";
import { checkReadiness, readMetrics } from "../../operations/monitoring.js";

export async function createHttpListener(dispatcher: Dispatcher): Promise<Server> {
  const app = fastify();
  app.get("/nacos/v1/console/health/liveness", () => "OK");
  app.get("/nacos/v1/console/health/readiness", (request, reply) =>
    dispatcher.run(checkReadiness, undefined, request).then(
      () => "OK",
      (error: Error) => reply.code(503).send(error.message),
    ),
  );
  app.get("/nacos/actuator/prometheus", (request, reply) => {
    reply.type("text/plain; version=0.0.4; charset=utf-8");
    return dispatcher.run(readMetrics, undefined, request);
  });
  await app.ready();
  return app.server;
}
