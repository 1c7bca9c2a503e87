import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { boundArrivingRequests } from "#src/acceptor/http/arriving-requests.js";
import { serveConsole } from "#src/acceptor/http/console-files.js";
import { eventually } from "../support/eventually.js";
import { temporaryDirectory } from "../support/server.js";
import { openRequest, suiteWithNode } from "./support.js";

const test = suiteWithNode("requests sent ahead on one connection");

const requestOf = (method, path, ...headers) =>
  [`${method} ${path} HTTP/1.1`, "Host: 127.0.0.1", ...headers, "", ""].join("\r\n");

test("backups that wait behind another reply take nobody's turn", async ({ server, http }) => {
  const poll = "/nacos/v1/cs/configs/listener?Listening-Configs=absent%02G%02%01";
  const socket = connect(server.settings.port, "127.0.0.1");
  socket.write(
    requestOf("GET", "/nacos/v1/console/health/liveness") +
      requestOf("POST", poll, "Long-Pulling-Timeout: 120000") +
      requestOf("GET", "/nacos/v3/muster/backup").repeat(2),
  );
  await once(socket, "data");
  socket.destroy();
  assert.equal((await http("GET /v3/muster/backup")).status, 200);
});

test("a body is read whole, be it with its headers, split or sent on being asked for", async ({
  server,
  http,
}) => {
  const socket = connect(server.settings.port, "127.0.0.1");
  const publish = (dataId, ...headers) =>
    requestOf("POST", `/nacos/v1/cs/configs?group=G&dataId=${dataId}`, "Content-Length: 13", ...headers);
  let replies = "";
  socket.on("data", (bytes) => {
    replies += bytes;
  });
  const published = (count) => eventually(() => assert.equal(replies.match(/\r\ntrue/g)?.length, count));
  socket.write(`${publish("whole")}content=whole${publish("split")}content=sp`);
  await published(1);
  socket.write(`lit${publish("asked", "Expect: 100-continue")}`);
  await eventually(() => assert.match(replies, /100 Continue/));
  socket.write("content=asked");
  await published(3);
  socket.destroy();
  for (const dataId of ["whole", "split", "asked"])
    assert.equal((await http("GET /v1/cs/configs", { group: "G", dataId })).text, dataId);
});

test("a console file is opened only when its turn has come", async () => {
  const directory = temporaryDirectory();
  mkdirSync(join(directory, "assets"));
  writeFileSync(join(directory, "assets", "a.js"), "the script");
  const responses = [];
  const server = createServer((request, response) => {
    responses.push(response);
    if (request.url !== "/held") serveConsole(request, response, request.url, directory);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const socket = connect(port, "127.0.0.1");
  try {
    socket.write(requestOf("GET", "/held") + requestOf("GET", "/assets/a.js", "Connection: close"));
    await eventually(() => assert.equal(responses.length, 2));
    const later = openRequest({ address: `127.0.0.1:${port}` }, "GET", "/assets/a.js").end();
    assert.equal((await later.answer).text, "the script");
    assert.equal(responses[1].headersSent, false);
    responses[0].end();
    assert.match(await text(socket), /the script$/);
  } finally {
    server.close().closeAllConnections();
  }
});

test("an idle connection is closed, and one that waits for its reply is not", async () => {
  const held = [];
  const server = createServer((request, response) =>
    request.url === "/held" ? held.push(response) : response.end(),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const send = (path) => {
    const socket = connect(server.address().port, "127.0.0.1");
    socket.write(requestOf("GET", path));
    return text(socket);
  };
  boundArrivingRequests(server, 2 ** 20, 900);
  try {
    const waiting = send("/held");
    await eventually(() => assert.equal(held.length, 1));
    assert.match(await send("/"), /200 OK/);
    held[0].setHeader("Connection", "close").end("at last");
    assert.match(await waiting, /at last$/);
  } finally {
    server.close().closeAllConnections();
  }
});

test.run();
