import { readFile, stat } from "node:fs/promises";
import { BCRYPT_HASH } from "../model/access.js";
import { type Row, rowsOfDump } from "./user-export-sql.js";

/** Nacos's `users` table, as a database client, a spreadsheet or a dump has saved it. */
export interface UserExport {
  hashes: Map<string, string>;
  unusable: { username: string; reason: string }[];
}

const LARGEST_BYTES = 256 * 2 ** 20;
/** As in Nacos's schema. */
const USUAL_COLUMNS = ["username", "password", "enabled"];
/** The character beside the first hash, past any quote or padding. */
const BESIDE_HASH = /([,;\t|]) *["']? *\$2[aby]\$|\$2[aby]\$[\w$./]+ *["']? *([,;\t|])/;
/** What `mysql` and `psql` draw around a table. */
const FRAME = /^(?:[-+=\s]*|\(?\d+ rows?\b.*|#.*)$/;
/** Also none, as the column may be left out, and a bit as mysqldump writes one. */
const SWITCHED_ON = ["", "1", "1.0", "t", "true", "y", "yes", "\u0001"];

const columnName = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, "");

function cellsByLine(text: string, separator: string): { line: number; cells: string[] }[] {
  const cell = new RegExp(` *(?:"([^"]*(?:""[^"]*)*)" *|([^${separator}\\n]*))([${separator}]|\\n|$)`, "gy");
  const rows = [{ line: 1, cells: [] as string[] }];
  let line = 1;
  for (const [whole, quoted, bare = "", end] of text.matchAll(cell)) {
    rows.at(-1)?.cells.push((quoted?.replaceAll('""', '"') ?? bare).trim().replace(/^'(.*)'$/, "$1"));
    line += whole.split("\n").length - 1;
    if (end === "\n") rows.push({ line, cells: [] });
  }
  return rows;
}

/** What stands above the header, or above the first hash where there is none, is a title. */
function rowsOfTable(text: string): Row[] {
  const [, before, after] = BESIDE_HASH.exec(text) ?? [];
  const rows: Row[] = [];
  let columns: string[] | undefined;
  for (const { line, cells } of cellsByLine(text, before ?? after ?? ",")) {
    const names = cells.map(columnName);
    if (names.includes("username") && names.includes("password")) {
      columns = names;
      continue;
    }
    const hashAt = cells.findIndex((cell) => BCRYPT_HASH.test(cell));
    if (!columns && hashAt > 0) columns = [...Array(hashAt - 1).fill(""), ...USUAL_COLUMNS];
    const filled = cells.filter(Boolean);
    if (!columns || (hashAt < 0 && filled.every((cell) => FRAME.test(cell)))) continue;
    rows.push({ line, columns, cells });
  }
  return rows;
}

export function parseUserExport(given: string): UserExport {
  const text = given.replace(/\r\n?/g, "\n");
  const found: UserExport = { hashes: new Map(), unusable: [] };
  for (const { line, columns = USUAL_COLUMNS, cells } of rowsOfDump(text) ?? rowsOfTable(text)) {
    const [username = "", passwordHash = "", enabled = ""] = USUAL_COLUMNS.map(
      (name) => cells[columns.indexOf(name)],
    );
    const refuse = (reason: string): unknown =>
      found.unusable.push({
        username: username || `on line ${line}`,
        reason: `line ${line} of the export ${reason}`,
      });
    if (!username) refuse("has no user name");
    else if (username.includes("\ufffd")) refuse("is not in UTF-8");
    else if (!BCRYPT_HASH.test(passwordHash)) refuse("has no whole bcrypt hash for it");
    else if (!SWITCHED_ON.includes(enabled.toLowerCase())) refuse("does not say that it is enabled");
    else if ((found.hashes.get(username) ?? passwordHash) === passwordHash)
      found.hashes.set(username, passwordHash);
    else throw new Error(`line ${line} gives ${JSON.stringify(username)} a second, different password`);
  }
  if (found.hashes.size === 0)
    throw new Error("it holds no user with a bcrypt hash: save Nacos's users table as UTF-8 CSV, TSV or SQL");
  return found;
}

export async function readUserExport(path: string): Promise<UserExport> {
  try {
    if ((await stat(path)).size > LARGEST_BYTES)
      throw new Error("it is over 256 MiB: export only the users table");
    return parseUserExport(new TextDecoder().decode(await readFile(path)));
  } catch (cause) {
    throw new Error(`--users ${path}: ${(cause as Error).message}`, { cause });
  }
}
