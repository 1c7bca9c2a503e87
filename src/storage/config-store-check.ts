/*
 * A program that reads the whole store file named by its argument, and fails if it cannot. LMDB
 * follows its pages through a memory map, so a bad one ends the process, which had better not be the node.
 */
import { CONFIG_TABLES } from "../model/config-store.js";
import { ConfigStoreFile } from "./config-store-file.js";

function fail(reason: string): never {
  process.stdout.write(reason);
  process.exit(1);
}

const file = new ConfigStoreFile(process.argv[2] as string, fail);
const view = file.view();
for (const table of CONFIG_TABLES) {
  for (const key of view.keys(table)) {
    if (view.get(table, key) === undefined) fail(`a row of table "${table}" is listed but cannot be found`);
  }
}
view.release();
// Only a write reads the list of free pages.
const stamp = file.stamp();
if (stamp && file.hasRoom) file.commitNow([], stamp);
await file.close();
