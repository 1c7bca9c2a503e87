import { eventually } from "../support/eventually.js";
import { exactly, keepCalling } from "./support/apps.js";
import { killAll, registered, startClusterWithLogin } from "./support/cluster.js";
import { slowSuite } from "./support/slow.js";
import { buildSpring, setGreeting, springProperties } from "./support/spring.js";

const test = slowSuite("Spring Cloud Alibaba");
let apps;
let cluster;
let calls;

const start = (name, label) => apps.start(label, springProperties(name, cluster));
const greeted = (greeting, providers = ["first"]) =>
  calls.settle(exactly(...providers.map((label) => `consumer says ${greeting}, ${label} says ${greeting}`)));

test.before(async () => {
  apps = await buildSpring();
  cluster = await startClusterWithLogin(["public"]);
  await setGreeting(cluster.admin, "hello");
  const [consumer] = await Promise.all([start("consumer", "consumer"), start("provider", "first")]);
  await registered(cluster, "provider", 1);
  calls = await keepCalling(consumer);
});
test.after(() => Promise.all([apps?.killAll(), killAll(cluster?.nodes ?? [])]));

test("a consumer finds its provider, and both refresh their config", async () => {
  await greeted("hello");
  await setGreeting(cluster.admin, "你好，世界");
  await greeted("你好，世界");
});

for (const signal of ["SIGTERM", "SIGKILL"]) {
  test(`no call fails while each node in turn gets a ${signal} and starts again`, async () => {
    for (const [index, node] of cluster.nodes.entries()) {
      await node.stop(signal);
      const greeting = `node ${index} had a ${signal}`;
      await eventually(() => setGreeting(cluster.adminAt(cluster.nodes.at(index - 1)), greeting));
      await greeted(greeting);
      await node.spawn().ready();
    }
  });
}

test("after that, a second provider joins and leaves, and no call fails", async () => {
  await setGreeting(cluster.admin, "hello");
  const second = await start("provider", "second");
  await greeted("hello", ["first", "second"]);
  await second.end();
  await greeted("hello");
});

test.run();
