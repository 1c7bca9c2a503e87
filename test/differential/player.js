import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { openClient } from "./clients.js";
import { callHttp } from "./http-calls.js";
import { masked } from "./masks.js";
import { configCalls } from "./sequences/config-calls.js";

/*
 * A step is plain JSON, so that it can be recorded:
 *
 *   { call: "POST /v1/ns/instance", with, headers, json, files, form }   an HTTP request
 *   { call: "InstanceRequest", on: "naming-a", with }                    a gRPC request on a named connection
 *   { call: "pushes" | "close", on }                                     look at, or end, a client
 *   { call: "settle", share }                                            let earlier writes become visible
 *   { call: "answer" }                                                   await the request that had `held`
 *
 * `as: "user"` sends the token of the sequence's last login, and `as: "stranger"` none. Text may hold:
 *
 *   $NS                      the sequence's namespace
 *   $client(name)            a connection's id, or the port of "udp"
 *   $id(group/dataId)        a config's id
 *   $nid(group/dataId/n)     the id of its history record number n, from the newest
 */

const LOOKUP = /\$(client|id|nid)\(([^)]*)\)/g;
const NO_SUCH_ID = 999_999_999;

/** Sends the steps of one sequence to one server, in a namespace of its own. */
export class Player {
  namespace = `d${randomBytes(6).toString("hex")}`;
  names = new Map([["$NS", this.namespace]]);
  clients = new Map();

  /** `lagMs` is how long the server may take to show a write. */
  constructor(target, lagMs) {
    this.target = target;
    this.lagMs = lagMs;
  }

  /** Yields the masked reply, or null for a step that has none. Pushes are awaited until `enough` holds. */
  async play(written, enough = () => true) {
    const step = await this.#resolved(written);
    switch (step.call) {
      case "settle":
        if (this.lagMs > 0) await sleep(this.lagMs * (step.share ?? 1));
        return null;
      case "close":
        await (await this.#client(step.on)).close();
        this.clients.delete(step.on);
        return null;
      case "pushes":
        return this.#pushes(step, enough);
      case "answer":
        return this.held;
    }
    const reply = this.#send(step).then((raw) => masked(raw, step, this.names));
    if (!step.held) return reply;
    this.held = reply;
    return null;
  }

  async close() {
    await Promise.all([...this.clients.values()].map((client) => client.close()));
  }

  async #client(name) {
    if (!this.clients.has(name)) {
      const client = await openClient(this.target, name);
      this.clients.set(name, client);
      this.names.set(`$client(${name})`, client.id);
    }
    return this.clients.get(name);
  }

  async #send(step) {
    const token = { user: this.userToken, stranger: "" }[step.as] ?? this.target.token;
    if (step.on) {
      const { connection, inbox } = await this.#client(step.on);
      const { type, body } = await connection.send(step.call, step.with, {
        headers: { accessToken: token, ...step.headers },
      });
      if (step.with.subscribe && body.success) inbox.receive(type, body);
      return { type, body };
    }
    const reply = await callHttp(this.target, step, token);
    this.userToken = reply.body.accessToken ?? this.userToken;
    return reply;
  }

  async #pushes(step, enough) {
    const { inbox, connection } = await this.#client(step.on);
    // A round trip, so that a push which should not have been sent has time to arrive.
    await connection?.send("HealthCheckRequest");
    for (; ; await sleep(10)) {
      const reply = masked({ body: inbox.pushed }, step, this.names);
      if (!enough(reply)) continue;
      inbox.notices.clear();
      return reply;
    }
  }

  async #resolved(step) {
    let text = JSON.stringify(step).replaceAll("$NS", this.namespace);
    for (const [placeholder, kind, argument] of [...text.matchAll(LOOKUP)])
      text = text.replace(placeholder, await this.#lookUp(kind, argument));
    return JSON.parse(text);
  }

  async #lookUp(kind, argument) {
    if (kind === "client") return (await this.#client(argument)).id;
    const [group, dataId, record] = argument.split("/");
    const calls = configCalls(this.target.major === 3 ? 3 : 1, { namespace: this.namespace, group, dataId });
    const { body } = await callHttp(
      this.target,
      kind === "id" ? calls.details() : calls.history(),
      this.target.token,
    );
    const found = body.data ?? body;
    return (kind === "id" ? found.id : found.pageItems?.[record]?.id) ?? NO_SUCH_ID;
  }
}
