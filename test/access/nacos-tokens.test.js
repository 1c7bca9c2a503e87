import assert from "node:assert/strict";
import { createHmac, randomBytes } from "node:crypto";
import { SETTINGS } from "#src/node/settings/table.js";
import { startTestServer } from "../support/server.js";
import { bearing, ok, suiteWithLogin } from "./support.js";

const KEY = randomBytes(64);
const test = suiteWithLogin("tokens that Nacos signed", { nacosTokenKey: KEY.toString("base64") });
const base64 = (text) => Buffer.from(text).toString("base64");
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

function signed(claims, { key = KEY, bits = 512, alg = `HS${bits}` } = {}) {
  const text = [{ alg }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${text}.${createHmac(`sha${bits}`, key).update(text).digest("base64url")}`;
}

async function statusOf(server, token, namespaceId = "dev") {
  return (await bearing(server, token)("GET /v1/ns/instance/list", { namespaceId, serviceName: "s" })).status;
}

test("one has the rights of its user here, for as long as that user exists", async ({
  server,
  admin,
  user,
}) => {
  await user("alice", { "dev:*:*": "r" });
  const claims = { sub: "alice", exp: inSeconds(600) };
  for (const bits of [256, 384, 512]) assert.equal(await statusOf(server, signed(claims, { bits })), 200);
  assert.equal(await statusOf(server, signed(claims), "prod"), 403);
  await ok(admin("DELETE /v1/auth/users", { username: "alice" }));
  assert.equal(await statusOf(server, signed(claims)), 403);
});

test("one that has expired, never would, or is not signed with the key is refused", async ({ server }) => {
  const claims = { sub: "nacos", exp: inSeconds(600) };
  assert.equal(await statusOf(server, signed(claims)), 200);
  for (const token of [
    signed({ ...claims, exp: inSeconds(-1) }),
    signed({ sub: "nacos" }),
    signed({ ...claims, sub: ["nacos"] }),
    signed(claims, { key: randomBytes(64) }),
    signed(claims, { alg: "none" }).replace(/[^.]+$/, ""),
  ])
    assert.equal(await statusOf(server, token), 403);
});

test("a key that Nacos has published is refused in every spelling", async () => {
  const digits = "SecretKey012345678901234567890123456789012345678901234567890123456789";
  const custom = "ThisIsMyCustomSecretKey012345678";
  const published = [digits, custom, base64(digits), base64(custom)].flatMap((key) => [
    key,
    base64(key),
    `"${key}"`,
    ` ${key}\r\n`,
    `${key}AAAA`,
    key.replace(/=+$/, ""),
    key.replace(/.{8}/g, "$&\r\n"),
    Buffer.from(key, "base64").toString("base64"),
  ]);
  const { read } = SETTINGS.nacosTokenKey.kind;
  for (const key of [...published, base64("too short")]) assert.equal(read(key), undefined, key);
  assert.ok(read("not base64: around 2.1 Nacos signs with such a text"));
  await assert.rejects(startTestServer({ nacosTokenKey: digits }), ({ message }) => {
    assert.match(message, /not one that Nacos has published/);
    return !message.includes(digits);
  });
});

test.run();
