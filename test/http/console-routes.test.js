import assert from "node:assert/strict";
import { AdminClient } from "muster-registry/admin";
import { ok, suiteWithLogin } from "../access/support.js";

const test = suiteWithLogin("what the console asks");

const clientOf = ({ address }, { token }) => new AdminClient({ address, accessToken: () => token });
const FIRST = { pageNo: 1, pageSize: 2 };

test("a user learns their own grants, and only the namespaces and counts that these cover", async (context) => {
  const admin = clientOf(context.server, context.admin);
  for (const namespaceId of ["dev", "prod"])
    await admin.services.create({ namespaceId, groupName: "G", serviceName: "orders" });
  await admin.configs.create({ namespaceId: "dev", groupName: "G", dataId: "a" }, { content: "a" });
  const grants = { "dev:*:naming/*": "r", "dev:G:config/b*": "rw" };
  const user = clientOf(context.server, await context.user("ann", grants));

  assert.deepEqual(await admin.access.identity(), { username: "nacos", grants: null });
  assert.deepEqual((await user.access.identity()).grants.map(Object.values), Object.entries(grants));
  const counts = async ({ namespaces }) =>
    (await namespaces.overview()).map(({ id, configCount, serviceCount }) => [id, configCount, serviceCount]);
  assert.deepEqual(await counts(admin), [
    ["public", 0, 0],
    ["dev", 1, 1],
    ["prod", 0, 1],
  ]);
  assert.deepEqual(await counts(user), [["dev", null, 1]]);
  await assert.rejects(user.cluster.figures(), { status: 403 });
  await assert.rejects(user.configs.listeners({ namespaceId: "dev", groupName: "G", dataId: "a" }, FIRST), {
    status: 403,
  });
  const [figures] = await admin.cluster.figures();
  assert.deepEqual([figures.services, figures.configs], [2, 1]);
  assert.ok(figures.requests > 0 && figures.memoryBytes > 0 && figures.cpuSeconds > 0);
});

test("edits of a service or a cluster that are made at once all count", async ({ server, admin }) => {
  const { services } = clientOf(server, admin);
  const service = { namespaceId: "edits", groupName: "G", serviceName: "edited" };
  await services.create(service, { metadata: { old: "1", kept: "1" } });
  const checker = { type: "MYSQL", user: "u", cmd: "select 1" };
  const check = { checker, checkPort: 1, useInstancePort: false };
  const patches = [{ a: "1" }, { b: "2", old: null }, JSON.parse('{"__proto__":"3"}')];
  await Promise.all([
    services.update(service, { protectThreshold: 0.5 }),
    ...patches.map((metadata) => services.edit(service, { metadata })),
    services.editCluster(service, "east", { check: { ...check, checker: { ...checker, pwd: "secret" } } }),
    ...patches.map((metadata) => services.editCluster(service, "east", { metadata })),
  ]);
  const now = async () => {
    const { protectThreshold, metadataJson, clusters } = await services.overview(service, FIRST);
    const { metadataJson: ofCluster, ...east } = clusters[0];
    return [protectThreshold, JSON.parse(metadataJson), east, JSON.parse(ofCluster)];
  };
  const added = { a: "1", b: "2", ...patches[2] };
  const expected = [0.5, { kept: "1", ...added }, { name: "east", ...check, hostCount: 0 }, added];
  assert.deepEqual(await now(), expected);

  // A node may lose a byte-order mark at each decoding, so one must not decide whether the password is kept.
  const marked = { ...checker, user: "\ufeffu", cmd: "\ufeff\ufeffselect 1" };
  await services.editCluster(service, "east", { check: { ...check, checker: marked } });
  const otherStatement = { check: { ...check, checker: { ...checker, cmd: "select 2" } } };
  await assert.rejects(services.editCluster(service, "east", otherStatement), /must be given again/);
  await assert.rejects(services.edit(service, { metadata: { a: 1 } }), /metadataPatch must be an object/);
  const filling = { metadata: { full: "x".repeat(65_530) } };
  await assert.rejects(services.edit(service, filling), /longer than 65536/);
  await assert.rejects(services.editCluster(service, "east", filling), /longer than 65536/);
  await assert.rejects(services.edit({ ...service, serviceName: "absent" }, {}), { isNotFound: true });
  assert.deepEqual(await now(), expected);
});

test("a service's instances are counted whole, and filtered, ordered and paged", async ({
  server,
  admin,
}) => {
  const { services } = clientOf(server, admin);
  const service = { namespaceId: "public", groupName: "G", serviceName: "paged" };
  const instances = [
    { ip: "127.0.0.10", metadata: "zone=a" },
    { ip: "127.0.0.9", metadata: "zone=b", healthy: false },
    { ip: "127.0.0.8", metadata: "zone=a", enabled: false },
  ];
  for (const instance of instances)
    await ok(admin("POST /v3/admin/ns/instance", { ...service, ...instance, port: 1, ephemeral: false }));
  await services.create({ ...service, serviceName: "empty" });
  const checker = { type: "MYSQL", user: "u", pwd: "secret", cmd: "select 1" };
  const cluster = { name: "DEFAULT", checker, checkPort: 1, useInstancePort: true, metadataJson: "{}" };
  await services.setCluster(service, cluster);

  const ipsOf = async (query) =>
    (await services.overview(service, { ...FIRST, ...query })).hosts.items.map(({ ip }) => ip);
  assert.deepEqual(await ipsOf({}), ["127.0.0.8", "127.0.0.9"]);
  assert.deepEqual(await ipsOf({ pageNo: 2 }), ["127.0.0.10"]);
  assert.deepEqual(await ipsOf({ search: "zone=a", state: "serving" }), ["127.0.0.10"]);
  const { counts, clusters } = await services.overview(service, { ...FIRST, search: "nothing" });
  assert.deepEqual(counts, { serving: 1, unhealthy: 1, disabled: 1 });
  assert.deepEqual(clusters, [
    { ...cluster, checker: { type: "MYSQL", user: "u", cmd: "select 1" }, hostCount: 3 },
  ]);
  const troubled = await services.search({ namespaceId: "public", unhealthyOnly: true, ...FIRST });
  assert.deepEqual(
    troubled.items.map(({ name }) => name),
    ["paged"],
  );
});

test("a page of all configs has the true total, and a gray version needs an audience", async (context) => {
  const { configs } = clientOf(context.server, context.admin);
  const named = (dataId) => ({ namespaceId: "counted", groupName: "G", dataId });
  for (const dataId of "abcdefg") await configs.create(named(dataId), { content: dataId });
  for (const dataId of "adg") await configs.remove(named(dataId));
  const { totalCount, items } = await configs.search({ namespaceId: "counted", ...FIRST });
  assert.deepEqual([totalCount, items.map(({ dataId }) => dataId)], [4, ["b", "c"]]);
  const pages = [2, 3, 4, 5].map((pageNo) => configs.search({ namespaceId: "counted", pageNo, pageSize: 1 }));
  assert.deepEqual(
    (await Promise.all(pages)).map(({ items }) => items[0]?.dataId),
    ["c", "e", "f", undefined],
  );
  await assert.rejects(configs.create(named("b"), { content: "again" }), { isConflict: true });
  await assert.rejects(configs.publishGray(named("b"), { kind: "ips", ips: [] }, { content: "x" }), /needs/);
});

test("a search stops counting where it is told to, but never before its page is full", async (context) => {
  const { configs } = clientOf(context.server, context.admin);
  const namespaceId = "long";
  for (const dataId of "abcdef")
    await configs.create({ namespaceId, groupName: "G", dataId }, { content: "x" });
  const found = async (client, query) => {
    const { totalCount, items } = await client.search({ namespaceId, ...FIRST, ...query });
    return [totalCount, items.map(({ dataId }) => dataId).join("")];
  };
  assert.deepEqual(await found(configs, { configDetail: "x", countTo: 3 }), [3, "ab"]);
  assert.deepEqual(await found(configs, { configDetail: "x", countTo: 1, pageNo: 2 }), [4, "cd"]);
  assert.deepEqual(await found(configs, { configDetail: "x", countTo: 9 }), [6, "ab"]);

  // Whoever may read the whole namespace gets the count that it keeps, with no search.
  const userWith = async (name, resource) =>
    clientOf(context.server, await context.user(name, { [resource]: "r" })).configs;
  assert.deepEqual(await found(await userWith("all", "long:*:config/*"), { countTo: 3 }), [6, "ab"]);
  assert.deepEqual(await found(await userWith("one", "long:*:config/*c"), { countTo: 3 }), [1, "c"]);
  assert.deepEqual(await found(await userWith("group", "long:H*:config/*"), {}), [0, ""]);
});

test("of rivals who create, promote or roll back from the same versions, one wins", async (context) => {
  const { configs } = clientOf(context.server, context.admin);
  const id = { namespaceId: "rivals", groupName: "G", dataId: "a" };
  const onlyOne = async (changes) => {
    const outcomes = await Promise.allSettled(changes);
    assert.deepEqual(
      outcomes.filter(({ reason }) => reason).map(({ reason }) => reason.isConflict),
      [true],
    );
  };
  await configs.create(id, { content: "first" });
  const rules = [
    { kind: "ips", ips: ["127.0.0.2"] },
    { kind: "tag", tag: "t" },
    { kind: "labels", name: "l", labels: [["a", "b"]] },
  ];
  for (const rule of rules)
    await onlyOne(
      [1, 2].map((rival) =>
        configs.publishGray(id, rule, { content: rule.kind + rival, desc: "why", ifAbsent: true }),
      ),
    );
  const [main, grays] = [await configs.get(id), await configs.grays(id)];
  assert.deepEqual(
    grays.map(({ desc }) => desc),
    ["why", "why", "why"],
  );

  await assert.rejects(configs.promoteGray(id, "beta", { main, gray: grays[1] }), { isConflict: true });
  await onlyOne(grays.slice(0, 2).map((gray) => configs.promoteGray(id, gray.grayName, { main, gray })));

  const [promoted, history] = [await configs.get(id), await configs.history(id)];
  const rollBack = (seen) => configs.rollBack(id, history.at(-1).id, "after", seen);
  await assert.rejects(rollBack(null), { isConflict: true });
  await onlyOne([rollBack(promoted), rollBack(promoted)]);
  await configs.remove(id);
  await assert.rejects(rollBack(main), { isConflict: true });
  await rollBack(null);
  assert.equal((await configs.get(id)).content, "first");
});

test.run();
