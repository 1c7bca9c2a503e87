import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";

const FOLDER = new URL("recordings/", import.meta.url);

/** One recorded sequence on each line. */
export function writeRecordings(file, recordings) {
  writeFileSync(file, gzipSync(recordings.map((one) => JSON.stringify(one)).join("\n"), { level: 9 }));
}

export function readRecordings(file) {
  return String(gunzipSync(readFileSync(file)))
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function keptRecordings() {
  return readdirSync(FOLDER)
    .filter((name) => name.endsWith(".gz"))
    .flatMap((name) => readRecordings(new URL(name, FOLDER)));
}
