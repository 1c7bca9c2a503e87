import { spawnSync } from "node:child_process";
import { openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { temporaryDirectory } from "../support/server.js";

const program = (options) => `
  import { startTestServer } from ${JSON.stringify(import.meta.resolve("../support/server.js"))};
  const server = await startTestServer(${JSON.stringify(options)});
  await server.stop();
  console.log("closed with", await server.closed);`;

function assertRuns(args, stderr = "pipe") {
  const stdio = ["ignore", "pipe", stderr];
  const { status, output } = spawnSync(process.execPath, args, { stdio, encoding: "utf8", timeout: 60_000 });
  assert.is(status, 0, output.join(""));
  assert.match(output[1], "closed with undefined");
  return output[2];
}

function saved(text) {
  const path = join(temporaryDirectory(), "host.mjs");
  writeFileSync(path, text);
  return path;
}

test("a node runs in a host with flags that a worker cannot take", () => {
  assertRuns(["--input-type=module", "--max-old-space-size=512", "--eval", program({ acceptors: 2 })]);
});

test("a node runs under Node's own test runner", () => {
  assertRuns(["--test", saved(program({ acceptors: 2 }))]);
});

test("the log names the URL at which HTTP is served", () => {
  const log = assertRuns([saved(program({ logLevel: "info", contextPath: "/registry" }))]);
  assert.match(log, /"http":"http:\/\/127\.0\.0\.1:\d+\/registry"/);
});

test("a log that cannot be written ends neither the node nor its host", () => {
  const script = saved(program({ logLevel: "info" }));
  assertRuns([script], openSync(script, "r"));
});

test("a node that ends just as a call arrives leaves its host alive", () => {
  // Holds the acceptor between a call's headers and its data, where being cut off makes Node.js abort.
  const slowToOpen = join(temporaryDirectory(), "slow.cjs");
  writeFileSync(
    slowToOpen,
    `const { isMainThread, BroadcastChannel } = require("node:worker_threads");
    const { EventEmitter } = require("node:events");
    if (!isMainThread) {
      const { init } = EventEmitter;
      EventEmitter.init = function (options) {
        if (this.constructor.name === "ServerHttp2Stream") {
          const channel = new BroadcastChannel("opening");
          channel.postMessage(0);
          channel.close();
          for (const untilMs = Date.now() + 300; Date.now() < untilMs; );
        }
        return init.call(this, options);
      };
    }`,
  );
  const host = saved(`
    import { once } from "node:events";
    import { connect } from "node:http2";
    import { startTestServer } from ${JSON.stringify(import.meta.resolve("../support/server.js"))};
    const server = await startTestServer();
    const opening = new BroadcastChannel("opening");
    const session = connect("http://127.0.0.1:" + server.settings.grpcPort).on("error", () => {});
    session.request({ ":method": "POST", ":path": "/Request/request" }).on("error", () => {}).end("data");
    await once(opening, "message");
    await server.kill();
    opening.close();
    session.destroy();
    console.log("closed with", await server.closed);`);
  assertRuns(["--require", slowToOpen, host]);
});

test("users' text stays within its line of the log, in both formats", () => {
  const script = saved(`
    import { createLogger } from ${JSON.stringify(import.meta.resolve("#src/node/logger.js"))};
    for (const logFormat of ["json", "text"])
      (await createLogger({ logLevel: "info", logFormat })).info({ app: process.argv[2] }, "connect");`);
  const { stderr } = spawnSync(process.execPath, [script, "shop\r\n\u001b[2Jforged"], { encoding: "utf8" });
  assert.match(stderr, /^\{\P{Cc}*forged\P{Cc}*\n\[\P{Cc}*INFO: connect \P{Cc}*forged\P{Cc}*\n$/u);
});

test.run();
