import { compareSync, genSaltSync, hashSync } from "bcryptjs";

/* Each of these holds its thread for tens of milliseconds, so a node calls them only in a worker. */

/** As in Nacos, whose hashes are read as they are. */
const COST = 10;
const HASH_CHARACTERS = 60;

export function hashPassword(password: string): string {
  return hashSync(password, COST);
}

export function isPassword(task: { password: string; passwordHash: string | undefined }): boolean {
  const matches = compareSync(
    task.password,
    task.passwordHash ?? genSaltSync(COST).padEnd(HASH_CHARACTERS, "."),
  );
  return matches && task.passwordHash !== undefined;
}
