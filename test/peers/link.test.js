import { randomBytes } from "node:crypto";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { dial } from "#src/peers/dial.js";
import { MAX_QUEUED_BYTES } from "#src/peers/link.js";
import { eventually } from "../support/eventually.js";
import { startProxy } from "../support/tcp-proxy.js";
import { credentials, SECRET, withEchoPort } from "./support.js";

const ECHO = { channel: "echo", recipientId: "b" };

test("messages arrive whole and in order, whatever their size", () =>
  withEchoPort({}, async ({ endpoint, links }) => {
    const link = await dial(endpoint, credentials("a"), ECHO);
    const sizes = [0, 1, 255 * 1024 - 5, 255 * 1024, 3, 11 * 1024 * 1024, ...Array(2000).fill(200)];
    const sent = sizes.map((size) => randomBytes(size));
    const echoed = [];
    link.receive((message) => echoed.push(message));
    for (const message of sent) assert.ok(link.send(message));

    await eventually(() => assert.is(echoed.length, sent.length));
    assert.ok(echoed.every((message, at) => message.equals(sent[at])));
    assert.equal(link.peer, credentials("b").identity);
    assert.equal(links[0].peer, credentials("a").identity);
    link.close();
  }));

test("closing either end ends the other", () =>
  withEchoPort({}, async ({ endpoint, links, endings }) => {
    (await dial(endpoint, credentials("a"), ECHO)).close();
    await eventually(() => assert.is(endings.length, 1));

    const link = await dial(endpoint, credentials("a"), ECHO);
    links[1].close();
    await link.receive(() => {});
    assert.is(link.send("too late"), false);
  }));

test("a peer that stops reading costs a bounded queue, and the link recovers", () =>
  withEchoPort({}, async ({ endpoint, links }) => {
    const link = await dial(endpoint, credentials("a"), ECHO);
    const message = Buffer.alloc(1024 * 1024);
    let taken = 0;
    while (links[0].send(message)) {
      assert.ok(++taken * message.length < MAX_QUEUED_BYTES * 1.25);
      await new Promise(setImmediate);
    }

    let received = 0;
    link.receive(() => received++);
    await eventually(() => assert.is(received, taken));
    assert.ok(links[0].send(message));
    link.close();
  }));

test("the secret never crosses the wire, and a batch altered on its way ends the link undelivered", () =>
  withEchoPort({}, async ({ port, received, endings }) => {
    const seen = [];
    const proxy = await startProxy({
      targetPort: port,
      filter(_connection, _direction, bytes) {
        seen.push(bytes);
        return Buffer.from(bytes.toString("latin1").replace("weight=1", "weight=9"), "latin1");
      },
    });
    const link = await dial(`127.0.0.1:${proxy.port}`, credentials("a"), ECHO);
    link.send("weight=1");
    await link.receive(() => {});
    await proxy.close();

    assert.equal(received, []);
    assert.equal(endings, ["a batch was altered on its way"]);
    assert.ok(Buffer.concat(seen).includes("a.test:8848"));
    assert.not(Buffer.concat(seen).includes(SECRET));
  }));

test.run();
