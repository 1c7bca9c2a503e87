import assert from "node:assert/strict";
import { test } from "uvu";
import { parseUserExport } from "#src/migrate/user-export.js";

const A = `$2a$10$${"a./".repeat(17)}aa`;
const B = `$2b$12$${"B".repeat(53)}`;

const FORMS = {
  CSV: `username,password,enabled\nalice,${A},1\no'neil,${B},1\n`,
  "quoted CSV in another order, with CRLF": `"ENABLED","Password","User Name"\r\n"TRUE","${A}","alice"\r\n"TRUE","${B}","o'neil"`,
  "semicolons below a title, with empty rows": `sep=;\nUsers, exported;;\n\nusername;password;enabled\nalice;${A};1\n;;\no'neil; ${B} ;1\n`,
  "TSV without a header": `alice\t${A}\t1\no'neil\t${B}\t1\n`,
  "a table as mysql prints it": `+---+---+\n| username | password |\n+---+---+\n| alice  | ${A} |\n| o'neil | ${B} |\n+---+---+\n2 rows in set (0.00 sec)\n`,
  "a table as psql prints it": ` username | password | enabled\n----+----+---\n alice | ${A} | t\n o'neil | ${B} | t\n(2 rows)\n`,
  "mysqldump of the whole database": `-- it's a dump\n/*!40101 SET NAMES utf8 */;
INSERT INTO \`config_info\` VALUES (1,'seed.sql','x\\');\nINSERT INTO users VALUES (\\'eve\\',\\'${A}\\',1);');
CREATE TABLE \`users\` (\`username\` varchar(50) NOT NULL COMMENT 'username');
INSERT INTO \`users\` VALUES ('alice','${A}',_binary '\u0001'),\n('o\\'neil','${B}',1);
INSERT INTO \`app_users\` VALUES ('eve','${A}',1);`,
  "one INSERT a row, with columns": `insert into nacos.users (password, \`username\`) values ('${A}', 'alice')
REPLACE INTO "users"("username","password","enabled") VALUE ('o''neil','${B}',TRUE) ON DUPLICATE KEY UPDATE enabled=VALUES(enabled);`,
  pg_dump: `COPY public.roles (username, role) FROM stdin;\nalice\tr\n\\.\nCOPY public.users (username, password, enabled) FROM stdin;\nalice\t${A}\tt\no'neil\t${B}\tt\n\\.\n`,
  "pg_dump --inserts": `SET standard_conforming_strings = on;\nINSERT INTO public.config_info VALUES ('C:\\');
INSERT INTO public.users VALUES ('alice', '${A}', true);\nINSERT INTO public.users VALUES ('o''neil', '${B}', true);`,
};

for (const [form, text] of Object.entries(FORMS)) {
  test(`reads ${form}`, () => {
    const { hashes, unusable } = parseUserExport(text);
    assert.deepEqual([Object.fromEntries(hashes), unusable], [{ alice: A, "o'neil": B }, []]);
  });
}

test("a row that cannot be used is named with its line, and never with its password", () => {
  const { hashes, unusable } = parseUserExport(
    `username,password,enabled\nalice,${A},1\n\nbob,hunter2,1\ncarol,${B},0\n,${B},1\ndave,${B.slice(0, 30)}`,
  );
  assert.deepEqual([...hashes.keys()], ["alice"]);
  assert.deepEqual(
    unusable.map(({ username, reason }) => `${username}: ${reason}`),
    [
      "bob: line 4 of the export has no whole bcrypt hash for it",
      "carol: line 5 of the export does not say that it is enabled",
      "on line 6: line 6 of the export has no user name",
      "dave: line 7 of the export has no whole bcrypt hash for it",
    ],
  );
});

test("a file without users, or with two passwords for one, is refused", () => {
  assert.throws(() => parseUserExport(""), /holds no user/);
  assert.throws(() => parseUserExport("INSERT INTO roles VALUES ('alice','r');"), /holds no user/);
  assert.throws(() => parseUserExport(`alice,${A}\nalice,${B}`), /line 2 gives "alice" a second/);
});

test.run();
