import assert from "node:assert/strict";
import { ok, suiteWithLogin } from "../access/support.js";

const test = suiteWithLogin("configs named by id");
const ABSENT_ID = 999_999;

async function publish(admin, dataId) {
  await ok(admin("POST /v1/cs/configs", { dataId, group: "G", content: "x" }));
  return (await admin("GET /v1/cs/configs?show=all", { dataId, group: "G" })).json.id;
}

test("a delete removes all that exist or, if one is not the caller's to delete, none", async ({
  admin,
  user,
}) => {
  const [ours, theirs] = [await publish(admin, "ours"), await publish(admin, "theirs")];
  const writer = await user("writer", { ":G:config/ours": "w" });
  const remove = (...ids) => writer("DELETE /v1/cs/configs?delType=ids", { ids });
  const statusOf = async (dataId) => (await admin("GET /v1/cs/configs", { dataId, group: "G" })).status;

  const { status, json } = await remove(ours, theirs);
  assert.deepEqual([status, json.message], [403, `not permitted to delete the config with id ${theirs}`]);
  assert.equal(await statusOf("ours"), 200);
  await ok(remove(ours, ABSENT_ID));
  assert.deepEqual([await statusOf("ours"), await statusOf("theirs")], [404, 200]);
});

test("an export never lacks a config that it was asked for", async ({ admin, user }) => {
  const [shown, hidden] = [await publish(admin, "shown"), await publish(admin, "hidden")];
  const reader = await user("reader", { ":G:config/shown": "r" });
  await ok(reader("GET /v1/cs/configs?exportV2=true", { ids: shown }));
  for (const id of [hidden, ABSENT_ID]) {
    const { status, text } = await reader("GET /v1/cs/configs?exportV2=true", { ids: [shown, id] });
    assert.deepEqual([status, text], [404, `caused: no config has the id ${id};`]);
  }
});

test.run();
