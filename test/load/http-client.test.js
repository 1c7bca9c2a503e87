import { rejects } from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import * as assert from "uvu/assert";
import { HttpClient } from "#src/load/http-client.js";
import { suite } from "../support/uvu.js";

const LONG = "0\r\n\r\n".repeat(100_000);
const ROUTES = {
  "/echo": async (request, response) =>
    response.end(`${request.method} ${request.url} ${await text(request)}`),
  "/long": (_, response) => response.end(LONG),
  "/chunked": (_, response) => response.write(LONG, () => response.end("end")),
  "/last": (_, response) => response.setHeader("Connection", "close").end("bye"),
  "/busy": (_, response) => response.writeHead(503).end("later"),
  "/cut": (request) => request.socket.destroy(),
  "/silent": () => {},
};

const test = suite("load HTTP client");
let server;
let client;
let connections;

const open = (timeoutMs) => new HttpClient(`127.0.0.1:${server.address().port}`, timeoutMs);
const send = async (method, path, parameters = {}) =>
  String(await client.send(client.encode(method, path, parameters)));

test.before.each(async () => {
  connections = 0;
  server = createServer((request, response) => ROUTES[request.url.split("?")[0]](request, response));
  await once(server.on("connection", () => connections++).listen(0, "127.0.0.1"), "listening");
  client = open(20_000);
});

test.after.each(() => {
  client.close();
  server.close();
});

test("one connection carries forms, queries, and long answers with and without a length", async () => {
  assert.is(await send("POST", "/echo", { a: "é &" }), "POST /echo a=%C3%A9+%26");
  assert.ok((await send("GET", "/long")) === LONG);
  assert.ok((await send("GET", "/chunked")) === `${LONG}end`);
  await rejects(send("GET", "/busy"), { status: 503, message: /later/ });
  assert.is(await send("DELETE", "/echo", { a: "1" }), "DELETE /echo?a=1 ");
  assert.is(connections, 1);
});

test("an announced close is no failure, a cut is, and the next request reconnects", async () => {
  assert.is(await send("GET", "/last"), "bye");
  await rejects(send("GET", "/cut"), /closed the connection|ECONNRESET/);
  assert.is(await send("GET", "/last"), "bye");
  assert.is(connections, 3);
});

test("silence times out", async () => {
  client.close();
  client = open(20);
  await rejects(send("GET", "/silent"), /did not answer within 20 ms/);
});

test.run();
