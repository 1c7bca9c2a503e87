import * as assert from "uvu/assert";
import { ADMIN_PASSWORD } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { MUSTER, ServerProcess } from "../support/process.js";
import { exactly, keepCalling } from "./support/apps.js";
import { killAll, registered, startMusterWithLogin, withoutLogin } from "./support/cluster.js";
import { LAUNCHER, startNodes } from "./support/nodes.js";
import { runsSlow, suiteIf } from "./support/slow.js";
import { buildSpring, setGreeting, springProperties } from "./support/spring.js";

const TITLE = "the move of a Spring pair from Nacos and back";
const slow = runsSlow(TITLE);
if (slow && !LAUNCHER) console.warn(`SKIPPED: ${TITLE}. It needs INTEROP_LAUNCHER to start a Nacos.`);
const test = suiteIf(slow && LAUNCHER, TITLE);
const processes = [];
let apps;
let nacos;
let muster;
let provider;
let consumer;
let greeting = "hello";

class Mirror extends ServerProcess {
  commandLine() {
    const sides = ["--from", nacos.nodes[0].address, "--address", muster.nodes[0].address];
    return [process.execPath, MUSTER, "migrate", "--follow", ...sides];
  }
}

function served(by = [provider], { label, calls } = consumer) {
  return calls.settle(
    exactly(...by.map((each) => `${label} says ${greeting}, ${each.label} says ${greeting}`)),
  );
}

async function start(name, side) {
  const label = `${name} on ${side === nacos ? "Nacos" : "Muster"}`;
  return { label, app: await apps.start(label, springProperties(name, side)) };
}

async function providersOnBothSides(count) {
  for (const side of [nacos, muster]) await registered(side, "provider", count);
}

/** As a rolling deployment does it: the new process is serving before the old one stops. */
async function moveProvider(side) {
  const next = await start("provider", side);
  await providersOnBothSides(2);
  await served([provider, next]);
  await provider.app.end();
  provider = next;
  await providersOnBothSides(1);
  await served();
}

async function moveConsumer(side) {
  const next = await start("consumer", side);
  next.calls = await keepCalling(next.app);
  await served([provider], next);
  await consumer?.app.end();
  consumer?.calls.assertNoneFailed();
  consumer = next;
}

/** Configs are still edited in Nacos, and the mirror brings the change to the process that has moved. */
async function changeGreeting(next) {
  greeting = next;
  await setGreeting(nacos.admin, greeting);
  await served();
}

test.before(async () => {
  apps = await buildSpring();
  nacos = withoutLogin(await startNodes(1));
  processes.push(...nacos.nodes);
  muster = await startMusterWithLogin(["public"]);
  processes.push(...muster.nodes);
  await eventually(() => setGreeting(nacos.admin, greeting));
  provider = await start("provider", nacos);
  await registered(nacos, "provider", 1);
  await moveConsumer(nacos);

  const mirror = new Mirror({ env: { MUSTER_PASSWORD: ADMIN_PASSWORD } }).spawn();
  processes.push(mirror);
  await eventually(
    () => assert.match(mirror.output, /following: instances both ways/, mirror.output),
    60_000,
  );
  await providersOnBothSides(1);
});
test.after(() => Promise.all([apps?.killAll(), killAll(processes)]));

test("no call fails while the provider moves to Muster, and then the consumer", async () => {
  await moveProvider(muster);
  await changeGreeting("half way there");
  await moveConsumer(muster);
});

test("no call fails while the provider moves back to Nacos, and then the consumer", async () => {
  await moveProvider(nacos);
  await changeGreeting("half way back");
  await moveConsumer(nacos);
});

test.run();
