import assert from "node:assert/strict";
import { zip } from "#src/wire/archive-zip.js";
import { ok, suiteWithLogin } from "./support.js";

const test = suiteWithLogin("importing with narrow permissions");

async function upload(http, namespace) {
  const body = new FormData();
  body.set("file", new Blob([await zip([{ name: "G/app.yaml", content: Buffer.from("a: 1") }])]), "a.zip");
  return http("POST /v1/cs/configs?import=true", { namespace }, { body });
}

test.before(({ admin }) =>
  ok(admin("POST /v2/console/namespace", { namespaceId: "prod", namespaceName: "prod" })),
);

test("a user who may write but not read can import, and hears of a namespace that is missing", async ({
  admin,
  user,
}) => {
  const deployer = await user("deployer", { "prod*:G:config/*": "w" });
  assert.deepEqual((await upload(deployer, "prod")).json.data, { succCount: 1, skipCount: 0 });
  assert.equal(
    (await admin("GET /v1/cs/configs", { tenant: "prod", group: "G", dataId: "app.yaml" })).text,
    "a: 1",
  );
  assert.equal((await upload(deployer, "prod2")).json.message, 'no such namespace: "prod2"');
});

test("a user who may not write is denied, whether or not the namespace exists", async ({ user }) => {
  const outsider = await user("outsider", { "dev:*:*": "rw" });
  for (const namespace of ["prod", "absent"]) assert.equal((await upload(outsider, namespace)).status, 403);
});

test.run();
