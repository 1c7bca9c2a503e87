import assert from "node:assert/strict";
import { times } from "#src/load/workload.js";
import { Catalog } from "#src/naming/catalog.js";
import { searchStretch } from "#src/naming/search.js";
import { suite } from "../support/uvu.js";

const test = suite("the catalog of services");

function search(catalog, { offset = 0, limit = Infinity, name = "" }) {
  const found = { keys: [], count: 0, stretches: 0 };
  for (let from = { group: "", name: "" }; from; found.stretches++) {
    const range = { offset: offset - found.count, limit: limit - found.keys.length };
    const { items, count, next } = searchStretch(
      { catalog },
      { namespace: "n", group: "", name, from, ...range },
    );
    found.keys.push(...items.map(({ group, name }) => `n@@${group}@@${name}`));
    found.count += count;
    from = next;
  }
  return found;
}

function catalogOf(groups) {
  const catalog = new Catalog();
  const keys = times(25_000, (at) => `n@@g${10_000 + (at % groups)}@@s${at}`);
  for (const key of keys) catalog.add(key);
  return { catalog, keys: keys.sort() };
}

for (const groups of [3, 5000]) {
  test(`the stretches of a search pass each service of ${groups} groups once`, () => {
    const { catalog, keys } = catalogOf(groups);
    for (const name of ["", "s"]) {
      for (const [offset, limit] of [
        [0, Infinity],
        [8000, 5000],
        [24_990, 20],
        [25_000, 1],
      ]) {
        const found = search(catalog, { name, offset, limit });
        assert.equal(found.count, keys.length);
        assert.ok(found.keys.join() === keys.slice(offset, offset + limit).join(), `${name} ${offset}`);
      }
      assert.ok(search(catalog, { name }).stretches > 1);
    }
  });
}

test("a page of all services does not walk the others", () => {
  assert.equal(search(catalogOf(3).catalog, { offset: 20_000, limit: 500 }).stretches, 1);
});

test("order and count hold while thousands of names come and go", () => {
  const catalog = new Catalog();
  const names = new Set();
  let step = 0;
  for (const [changes, deletesInThree] of [
    [50, 1],
    [9000, 0],
    [3000, 1],
    [4000, 3],
    [5003, 3],
    [3, 0],
  ]) {
    for (const end = step + changes; step < end; step++) {
      const name = `s${(step * 31) % 5003}`;
      const change = step % 3 < deletesInThree ? "delete" : "add";
      catalog[change](`n@@g@@${name}`);
      names[change](name);
    }
    assert.ok(catalog.names("n", "g").slice().join() === [...names].sort().join());
    assert.equal(catalog.count("n"), names.size);
    assert.deepEqual(catalog.namespaces(), names.size > 0 ? ["n"] : []);
  }
});

test.run();
