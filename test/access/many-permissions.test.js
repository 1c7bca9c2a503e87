import assert from "node:assert/strict";
import fc from "fast-check";
import { allowsOf, resourceParts } from "#src/model/access-grants.js";
import { wildcardMatcher } from "#src/model/wildcard.js";
import { Directory } from "#src/operations/access-directory.js";
import { suite } from "../support/uvu.js";

const test = suite("many permissions");
const SEED = { seed: 20_270_102, numRuns: 300 };
const numbers = (length) => Array.from({ length }, (_, at) => at);
const reading = (name) => ({
  action: "read",
  resource: { kind: "config", namespace: "n", group: "G", name },
});
const word = (...letters) => fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 3 });

function covers(grant, { action, resource: { kind, namespace, group, name } }) {
  const parts = resourceParts(grant.resource);
  const [inNamespace, inGroup, isItem] = parts.map(wildcardMatcher);
  if (!grant.action.includes(action.startsWith("write") ? "w" : "r") || !inNamespace(namespace)) return false;
  if (action === "list" || action === "write-some")
    return parts[2].startsWith("*") || parts[2].startsWith(kind);
  return inGroup(group) && isItem(`${kind}/${name}`);
}

/** An acceptor's copy, to which `apply` passes commands as the access actor does. */
function openDirectory() {
  let handlers;
  const office = {
    mailbox() {},
    host(_address, given) {
      handlers = given;
    },
  };
  const directory = new Directory(office, "acceptor-0");
  let index = 0;
  const apply = (command) => handlers.applied({ command, index: ++index });
  return { directory, apply, replace: handlers.replaced };
}

test("grants together allow what any of them does alone", () => {
  const pattern = word("a", "b", "*");
  const grant = fc.record({
    resource: fc
      .tuple(pattern, pattern, fc.constantFrom("config/", "naming/", "*", "*g/"), pattern)
      .map(([namespace, group, kind, name]) => `${namespace}:${group}:${kind}${name}`),
    action: fc.constantFrom("r", "w", "rw"),
  });
  const name = word("a", "b", "*");
  const claim = fc.record({
    action: fc.constantFrom("read", "write", "list", "write-some"),
    resource: fc.record({ kind: fc.constantFrom("config", "naming"), namespace: name, group: name, name }),
  });
  const agree = (grants, claims) =>
    assert.deepEqual(
      claims.map(allowsOf(grants)),
      claims.map((one) => grants.some((held) => covers(held, one))),
    );
  fc.assert(fc.property(fc.array(grant, { maxLength: 40, size: "max" }), fc.array(claim), agree), SEED);
});

test("a check tries only the patterns that begin and end as the name does", () => {
  const allows = allowsOf(
    numbers(1000).flatMap((at) =>
      [`app-${at}`, `team-${at}-*`, `*.v${at}`].map((name) => ({
        resource: `n:G:config/${name}`,
        action: "r",
      })),
    ),
  );
  allows(reading("first"));
  const { startsWith } = String.prototype;
  let tried = 0;
  String.prototype.startsWith = function (text) {
    tried++;
    return startsWith.call(this, text);
  };
  const verdicts = ["app-999", "team-999-x", "x.v999", "team-1000-x"].map((name) => allows(reading(name)));
  String.prototype.startsWith = startsWith;
  assert.deepEqual([verdicts, tried], [[true, true, true, false], 2]);
});

test("a change to one role leaves other users alone, and its holders share one index", async () => {
  const { directory, apply } = openDirectory();
  const holders = { ann: "ours", bob: "ours", cat: "theirs" };
  for (const [username, role] of Object.entries(holders)) {
    apply({ type: "create-user", username, passwordHash: "" });
    apply({ type: "add-role", username, role });
  }
  const [ann, bob, cat] = Object.keys(holders).map((name) => directory.principal(name));
  const read = [];
  const { users } = directory.state;
  users.get = (name) => read.push(name) && Map.prototype.get.call(users, name);
  users.values = () => assert.fail("went through all users");
  for (const name of ["a", "b", "c"])
    apply({ type: "add-permission", role: "ours", resource: `n:G:config/${name}`, action: "r" });
  await null;
  assert.deepEqual(read, ["ann", "bob"]);
  assert.equal(ann.allows, bob.allows);
  assert.deepEqual([ann.allows(reading("a")), cat.allows(reading("a"))], [true, false]);
});

test("after any changes a login has its user's grants, and has ended only if it lost something", () => {
  const NAMES = ["ann", "bob"];
  const username = fc.constantFrom(...NAMES);
  const role = fc.constantFrom("x", "y");
  const of = (...types) => fc.constantFrom(...types);
  const command = fc.oneof(
    fc.record({ type: of("create-user", "create-user", "delete-user"), username, passwordHash: of("") }),
    fc.record({ type: of("add-role"), role, username }),
    fc.record({ type: of("add-role", "remove-role"), role, username }),
    fc.record({ type: of("add-permission"), role, resource: of("a:*", "b:*"), action: of("r") }),
    fc.record({ type: of("remove-permission", "remove-role"), role, resource: of("a:*"), action: of("r") }),
  );
  const follows = (commands, bySnapshot) => {
    const source = openDirectory();
    const { directory, replace } = bySnapshot ? openDirectory() : source;
    const heldBy = (name) => {
      const { users, permissions } = source.directory.state;
      const held = [...permissions.values()].filter((one) => users.get(name)?.roles.includes(one.role));
      return held.map(({ resource }) => resource).sort();
    };
    for (const one of commands) {
      const before = NAMES.map((name) => [name, directory.principal(name), heldBy(name)]);
      source.apply(one);
      if (bySnapshot) replace(source.directory.state.records());
      for (const [name, principal, held] of before) {
        const now = directory.principal(name);
        assert.deepEqual(now?.allows.grants.map(({ resource }) => resource).sort() ?? [], heldBy(name));
        const hasLost = !now || held.some((resource) => !heldBy(name).includes(resource));
        if (principal) assert.equal(principal.revoked, hasLost);
      }
    }
  };
  fc.assert(fc.property(fc.array(command, { maxLength: 60, size: "max" }), fc.boolean(), follows), SEED);
});

test.run();
