import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { temporaryDirectory } from "../support/server.js";

function buildChecker() {
  const program = join(temporaryDirectory(), "checker");
  const cwd = fileURLToPath(new URL("checker", import.meta.url));
  try {
    execFileSync("go", ["build", "-buildvcs=false", "-o", program, "."], { cwd, stdio: "pipe" });
  } catch (cause) {
    throw new Error(`the fault tests need Go to build their checker: ${cause.message}`, { cause });
  }
  return program;
}

const checker = buildChecker();

/** The keys whose operations fit no single order. `checker/main.go` describes an operation. */
export function unlinearizableKeys(history) {
  return execFileSync(checker, { input: JSON.stringify(history), encoding: "utf8" }).match(/.+/g) ?? [];
}
