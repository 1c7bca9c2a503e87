import assert from "node:assert/strict";
import fc from "fast-check";
import { test } from "uvu";
import { TrustedProxies } from "#src/acceptor/http/access-proxies.js";
import { parseForm, parseUpload } from "#src/acceptor/http/form.js";
import { ServerError } from "#src/base/errors.js";
import { allowsOf } from "#src/model/access-grants.js";
import { ArchiveError } from "#src/model/archive.js";
import { credentialsOf } from "#src/operations/auth-credentials.js";
import { Tokens } from "#src/operations/auth-tokens.js";
import { layOut, readLayout } from "#src/wire/archive-layout.js";
import { unzip, zip } from "#src/wire/archive-zip.js";
import { decodeListens } from "#src/wire/long-poll.js";
import { decodeUdpAck } from "#src/wire/udp-push.js";

/* The decoders of what strangers send. Payloads, log records, snapshots and peer frames are tried beside their code. */

const check = (arbitrary, holds, numRuns = 500) =>
  fc.assert(fc.asyncProperty(arbitrary, holds), { seed: 1, numRuns });
const textOf = (...pieces) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary", maxLength: 3 })))
    .map((all) => all.join(""));

/** The same bytes with a few overwritten, and perhaps cut short. */
const damaged = (bytes) =>
  fc
    .tuple(
      fc.array(fc.tuple(fc.nat(bytes.length - 1), fc.nat(255)), { minLength: 1, maxLength: 4 }),
      fc.nat(bytes.length * 4),
    )
    .map(([edits, length]) => {
      const copy = Buffer.from(bytes);
      for (const [at, byte] of edits) copy[at] = byte;
      return copy.subarray(0, length);
    });

async function readOrRefused(read, Refusal = ServerError) {
  try {
    await read();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

test("a long poll's list gives back what was written, and other text is read or refused", async () => {
  const name = fc.stringMatching(/^[\w.:-]{0,8}$/);
  await check(
    fc.array(fc.record({ dataId: name, group: name, md5: name, namespace: name })),
    async (listens) => {
      const text = listens
        .map((one) => `${[one.dataId, one.group, one.md5, one.namespace].join("\x02")}\x01`)
        .join("");
      assert.deepEqual(
        decodeListens(text),
        listens.map((one) => ({ ...one })),
      );
    },
  );
  await check(textOf("\x01", "\x02", "%01", "%02", "%", "%ff"), (text) =>
    readOrRefused(() => decodeListens(text)),
  );
});

test("any form or upload is read or refused", async () => {
  await check(textOf("&", "=", "%", "%e4", "+", "__proto__"), (text) => readOrRefused(() => parseForm(text)));
  const upload = Buffer.from(
    '--b\r\nContent-Disposition: form-data; name="policy"\r\n\r\nSKIP\r\n' +
      '--b\r\nContent-Disposition: form-data; name="file"; filename="a.zip"\r\n\r\nbytes\r\n--b--\r\n',
  );
  await check(damaged(upload), (body) =>
    readOrRefused(() => parseUpload(body, "multipart/form-data; boundary=b")),
  );
});

test("a damaged archive is read or refused", async () => {
  const configs = [{ group: "G", dataId: "a.yaml", content: "a: 1\n".repeat(20), type: "yaml" }];
  const archive = await zip(layOut(configs, "metadata"));
  assert.equal(readLayout(await unzip(archive)).configs.length, 1);
  await check(
    damaged(archive),
    (bytes) => readOrRefused(async () => readLayout(await unzip(bytes)), ArchiveError),
    200,
  );
});

test("any packet is an ack or is not", () =>
  check(
    fc.oneof(
      fc.json(),
      fc.string(),
      fc.json().map((id) => `{"lastRefTime":${id}}`),
    ),
    async (text) => {
      assert.ok(["number", "undefined"].includes(typeof decodeUdpAck(Buffer.from(text))));
    },
  ));

test("no damaged token verifies as anything but the original", async () => {
  const key = { id: "k", secret: Buffer.alloc(32, 1).toString("base64") };
  const tokens = new Tokens();
  const token = await tokens.sign("ann", 7, key, 5000);
  const original = { username: "ann", ours: { version: 7, keyId: "k" }, expiresAtMs: 5000 };
  assert.deepEqual(await tokens.verify(token, [key]), original);
  await check(damaged(Buffer.from(token)), async (bytes) => {
    assert.deepEqual((await tokens.verify(bytes.toString(), [key])) ?? original, original);
  });
});

test("no header or resource text throws, and only a trusted proxy is believed", () => {
  const proxies = new TrustedProxies(["10.0.0.0/8", "::1"]);
  return check(
    textOf("Basic ", "Bearer ", ":", "*", ",", "config/", "10.0.0.1", "::1", "%"),
    async (text) => {
      credentialsOf({ headers: { authorization: text } });
      assert.equal(
        allowsOf([{ resource: text, action: "rw" }])({ action: "read", resource: { kind: "server" } }),
        false,
      );
      assert.equal(proxies.callerOf("192.0.2.1", text), "192.0.2.1");
      assert.equal(proxies.callerOf("::1", `${text},192.0.2.1`), "192.0.2.1");
    },
  );
});

test.run();
