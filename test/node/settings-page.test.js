import { readFileSync, writeFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { flagOf } from "#src/base/flag.js";
import { defaultTextOf, SETTING_ROWS, variableOf } from "#src/node/settings/table.js";

const PAGE = new URL("../../docs/settings.md", import.meta.url);
const HEAD = "| Setting | Default | Meaning |\n| --- | --- | --- |\n";

const rows = SETTING_ROWS.map(([name, row]) => {
  const usage = row.secret ? variableOf(name) : `${flagOf(name)} <${row.kind.placeholder}>`;
  const cells = [`\`${usage}\``, defaultTextOf(row), row.description];
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |\n`;
});
const [introduction] = readFileSync(PAGE, "utf8").split(/^\| Setting /m);
const expected = introduction + HEAD + rows.join("");
if (process.argv.includes("--write")) writeFileSync(PAGE, expected);

test("the reference page lists the settings table (`node test/node/settings-page.test.js --write` renews it)", () => {
  // The formatter pads the cells.
  const unpadded = (page) => page.replace(/ +\|/g, " |").replace(/-{3,}/g, "---");
  assert.fixture(unpadded(readFileSync(PAGE, "utf8")), expected);
});

test.run();
