import { existsSync } from "node:fs";
import { ServerError } from "../base/errors.js";
import { generatePassword, passwordFile, resetFile } from "../storage/access-files.js";
import { lockDirectory } from "../storage/directory-lock.js";
import { hashPassword } from "./access-hashing.js";

/**
 * Leaves a new password for the administrator in a stopped node's directory. The node proposes it when
 * it next starts, so it reaches the whole cluster like any other change. Without a password, this
 * generates one and returns the path of the file that holds it.
 */
export function resetPassword(dataDir: string, password: string | undefined): string | undefined {
  if (!existsSync(dataDir)) throw new ServerError("invalid", `there is no data directory at ${dataDir}`);
  const lock = lockDirectory(dataDir);
  try {
    const file = passwordFile(dataDir);
    if (password) file.remove();
    resetFile(dataDir).write(hashPassword(password ?? file.write(generatePassword())));
    return password ? undefined : file.path;
  } finally {
    lock.release();
  }
}
