import assert from "node:assert/strict";
import { test } from "uvu";
import { z } from "zod";
import { listing } from "#src/model/access.js";
import { allowsOf } from "#src/model/access-grants.js";
import { Principal } from "#src/operations/access-directory.js";
import { configClaim } from "#src/operations/config-fields.js";
import { Dispatcher } from "#src/operations/dispatcher.js";

const NAMES = ["kept", "lost"];

const readable = (allows) =>
  NAMES.filter((dataId) => allows(configClaim("read", { namespace: "public", group: "G", dataId })));

const readerOf = (names) =>
  new Principal("ann", 1, allowsOf(names.map((name) => ({ resource: `:G:config/${name}`, action: "r" }))));

/** Runs a read on a node that hears of a lost permission only at the read's barrier. */
function readWhileLosing({ handle, ...definition }) {
  const before = readerOf(NAMES);
  const gate = (caller) => {
    caller.principal = before.revoked ? readerOf(["kept"]) : before;
    return caller.principal.allows;
  };
  const access = { settings: {}, onlyReports: () => false, directory: { isSynced: true, catchUp() {} } };
  const dispatcher = new Dispatcher({ access, limits: { countRequest() {} } }, {}, gate, 2 ** 20);
  const losing = (_input, _caller, _services, allows) => {
    before.revoke();
    return handle(allows);
  };
  return dispatcher.run({ name: "read", input: z.unknown(), handle: losing, ...definition }, {}, {});
}

test("a search leaves out what its caller lost before the search's barrier", async () => {
  const search = { claims: () => [listing("config", "public")], handle: readable };
  assert.deepEqual(await readWhileLosing(search), ["kept"]);
});

test("so does a read by ids, which is filtered afterwards", async () => {
  const byIds = { claims: () => [], handle: () => NAMES, filter: (_all, allows) => readable(allows) };
  assert.deepEqual(await readWhileLosing(byIds), ["kept"]);
});

test.run();
