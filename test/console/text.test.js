import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { runnerImport } from "vite";
import { suite } from "../support/uvu.js";

/** Only the bundler builds the console's source. */
async function load(name) {
  return (await runnerImport(fileURLToPath(new URL(`../../src/console/editor/${name}.ts`, import.meta.url))))
    .module;
}

const { fromEditor, toEditor } = await load("endings");
const { merge } = await load("merge");
// The texts are chosen by what a browser has stored.
globalThis.navigator ??= { language: "en" };
Object.assign(globalThis, {
  location: new URL("http://127.0.0.1/"),
  localStorage: { getItem: () => "en" },
  addEventListener() {},
});
const { checkXml } = await load("markup");
const test = suite("the editor's text");

const SEEDED = { seed: 7, numRuns: 2000 };
const textOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 24 });
const stored = textOf("a", "b", "é", "\n", "\r", "\r\n", "\ufeff");
const typed = textOf("a", "b", "c", "\n", "\n");

test("a content that is not edited comes back byte for byte", () => {
  fc.assert(
    fc.property(stored, (content) => fromEditor(toEditor(content), content) === content),
    SEEDED,
  );
});

test("whatever is typed is what the editor shows after saving", () => {
  fc.assert(
    fc.property(stored, typed, (content, text) => toEditor(fromEditor(text, content)) === text),
    SEEDED,
  );
});

test("among mixed endings, a line keeps its own and a new one gets the commonest", () => {
  const content = "\ufeffa\r\nb\nc\rd\r\ne";
  assert.equal(fromEditor("a\nB\nc\nd\ne", content), "\ufeffa\r\nB\nc\rd\r\ne");
  assert.equal(fromEditor("a\nc\nd\ne", content), "\ufeffa\r\nc\rd\r\ne");
  assert.equal(fromEditor("a\nb\nnew\nc\nd\ne\n", content), "\ufeffa\r\nb\nnew\r\nc\rd\r\ne\r\n");
});

test("a merge with a side that changed nothing, or the same, is the other side", () => {
  const holds = (base, text) =>
    [merge(base, text, base), merge(base, base, text), merge(base, text, text)].every(
      (merged) => merged.text === text && merged.conflicts === 0,
    );
  fc.assert(fc.property(typed, typed, holds), SEEDED);
});

test("a merge takes both changes, and marks those that overlap", () => {
  assert.deepEqual(merge("a\nb\nc\nd\ne", "A\nb\nc\nmine\ne", "a\nb\nc\ntheirs\ne"), {
    text: "A\nb\nc\n<<<<<<< yours\nmine\n=======\ntheirs\n>>>>>>> theirs\ne",
    conflicts: 1,
  });
});

test("no change is lost in a text with more distinct lines than the diff has characters", () => {
  const lines = Array.from({ length: 0xd800 + 10 }, (_, at) => `line ${at}`);
  // These two lines are told to the diff as the same character.
  const yours = lines.with(3, lines[0xd800 + 3]);
  const { text } = merge(lines.join("\n"), yours.join("\n"), [...lines, "theirs"].join("\n"));
  assert.ok(text === [...yours, "theirs"].join("\n"));
});

test("XML that a parser would refuse is faulted where it goes wrong", () => {
  // The mistake is at the caret.
  const wrong = [
    '<a url="x?b=1^&c=2"/>',
    "<a>b ^& c</a>",
    "<a>^&nbsp;</a>",
    "<a>^&#xZ;</a>",
    '<a b="1" ^b="2"/>',
    '<a b=^"<"/>',
    "<a/>\n^stray",
    "<a/>^<b/>",
    "<a>^<!-- b -- c --></a>",
    "<a>^<!-- b ---></a>",
    '\n^<?xml version="1.0"?><a/>',
    "^<!-- nothing else -->",
  ];
  assert.deepEqual(
    wrong.map((sample) => [sample, checkXml(sample.replace("^", ""))[0]?.at]),
    wrong.map((sample) => [sample, sample.indexOf("^")]),
  );
  const right = [
    '<?xml version="1.0"?>\n<?xml-stylesheet href="a"?>\n<!-- a - b -->\n<a b="&amp;>"><c b="1"/>&#10;&#xA;&lt;</a>\n',
    "<a><![CDATA[b && c < d]]></a>",
    '<!DOCTYPE a [\n<!ENTITY b "c">\n<!ENTITY d "e">\n]>\n<a>&b;</a>',
    '<!DOCTYPE a SYSTEM "a.dtd"><a>&nbsp;[b]></a>',
    "<配置 名='值'/>",
  ];
  assert.deepEqual(
    right.flatMap((sample) => checkXml(sample).map((problem) => ({ sample, ...problem }))),
    [],
  );
});

test.run();
