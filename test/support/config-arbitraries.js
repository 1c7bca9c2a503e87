import fc from "fast-check";
import { md5, originAt, writeOf } from "./config-commands.js";

const key = fc.constantFrom("public+G+a", "public+G+b", "dev+G+a");
const text = fc.constantFrom("one", "two", "三".repeat(400), "four".repeat(900));
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const gray = fc.constantFrom(
  undefined,
  undefined,
  { kind: "tag", tag: "t" },
  { kind: "ips", ips: ["10.0.0.7"] },
);
const grayName = fc.constantFrom("tag_t", "beta");
const timeMs = fc.nat(1000);
const origin = timeMs.map(originAt);
const details = fc.constantFrom({}, { appName: "shop" }, { appName: "" });
const write = (fields) => fc.tuple(key, text, fc.record(fields)).map((parts) => writeOf(...parts));
const writes = (fields) =>
  fc.uniqueArray(write(fields), { minLength: 1, maxLength: 3, selector: (one) => one.key });
const command = (kind, fields, weight = 1) => ({
  weight,
  arbitrary: fc.tuple(fc.constant(kind), fc.record(fields)),
});
const lockId = fc.constantFrom("x", "y");
const namespace = fc.constantFrom("dev", "test");

/** Any command of the config machine, over few enough keys and contents that they keep meeting. */
export const configCommand = fc.oneof(
  command("publish", { writes: writes({ gray, details, casMd5: optional(text.map(md5)) }), origin }, 10),
  command("import", {
    writes: writes({ details }),
    policy: fc.constantFrom("abort", "skip", "overwrite"),
    origin,
  }),
  command("remove", { keys: fc.array(key, { maxLength: 2 }), gray: optional(grayName), origin }, 2),
  command("promote", { key, gray: grayName, origin }, 2),
  command("rollback", { key, revisionId: fc.nat(30), to: fc.constantFrom("before", "after"), origin }, 4),
  command("setRetention", { maxAgeMs: timeMs, maxBytes: fc.nat(40_000), maxBytesPerConfig: fc.nat(20_000) }),
  command("expire", { nowMs: timeMs, lockIds: fc.array(lockId, { maxLength: 2 }) }),
  command("createNamespace", { id: namespace, label: fc.constant({ name: "n", description: "" }) }),
  command("removeNamespace", { id: namespace }),
  command("acquireLock", { lockId, nowMs: timeMs, leaseMs: timeMs }),
  command("releaseLock", { lockId, nowMs: timeMs }),
);
