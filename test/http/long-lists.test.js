import assert from "node:assert/strict";
import { httpAt, ok, suiteWithLogin } from "../access/support.js";
import { startProcess } from "../support/process.js";

const test = suiteWithLogin("many configs over HTTP");
const names = Array.from({ length: 750 }, (_, at) => `c${1000 + at}`);
const IMPORT = "POST /v3/admin/cs/config/import";

function upload(bytes) {
  const body = new FormData();
  body.set("file", new Blob([bytes]), "configs.zip");
  return { body };
}

test.before(async ({ admin }) => {
  for (let from = 0; from < names.length; from += 250) {
    const batch = names
      .slice(from, from + 250)
      .map((dataId) => ({ groupName: "G", dataId, content: `é${dataId}` }));
    const headers = { "Content-Type": "application/json" };
    await ok(admin("POST /v3/muster/config/batch", {}, { headers, body: JSON.stringify(batch) }));
  }
  await ok(admin("POST /v3/admin/core/namespace", { namespaceId: "dev", namespaceName: "dev" }));
});

test("a list of several slices is one JSON text, with or without an envelope", async ({ admin }) => {
  const { json: bare } = await admin("GET /v1/cs/configs", { search: "accurate", pageSize: 1000 });
  assert.deepEqual(
    bare.pageItems.map(({ content }) => content),
    names.map((name) => `é${name}`),
  );
  const { json: enveloped } = await admin("GET /v2/cs/history/configs");
  assert.deepEqual(
    enveloped.data.map(({ dataId }) => dataId),
    names,
  );
  assert.deepEqual((await admin("GET /v2/cs/history/configs", { namespaceId: "none" })).json.data, []);
});

test("a list of version 1, which its route sends by itself, leaves no error in the log", async () => {
  const node = await startProcess({ flags: ["--acceptors", 1] });
  await ok(httpAt(node)("GET /v1/cs/configs", { search: "accurate" }));
  assert.equal(await node.stop(), 0);
  assert.doesNotMatch(node.output, /"level":"error"/);
});

test("an archive of several parcels is imported whole, by a user who may only write", async ({
  admin,
  user,
}) => {
  const { bytes } = await ok(admin("GET /v3/admin/cs/config/export"));
  const writer = await user("writer", { "dev:G:config/*": "w" });
  assert.equal(
    (await ok(writer(IMPORT, { namespaceId: "dev" }, upload(bytes)))).json.data.succCount,
    names.length,
  );
  assert.equal(
    (await admin("GET /v1/cs/configs", { tenant: "dev", group: "G", dataId: "c1749" })).text,
    "éc1749",
  );
});

test("one who may not import or export is refused before the archive is read or a slot is taken", async ({
  user,
}) => {
  const reader = await user("reader", { "dev:*:config/*": "r" });
  const attempts = Array.from({ length: 5 }, () => [
    reader(IMPORT, { namespaceId: "dev" }, upload("not an archive")),
    reader("GET /v3/admin/cs/config/export"),
  ]);
  for (const { status } of await Promise.all(attempts.flat())) assert.equal(status, 403);
  assert.match((await attempts[0][0]).text, /not permitted to write any of dev:/);
});

test.run();
