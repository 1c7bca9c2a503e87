import type { Socket } from "node:net";
import { createConnection, type QueryError } from "mysql2";
import type { ProbeResult } from "../model/health-check.js";
import type { HealthChecker } from "../model/service-settings.js";

/** With this statement, Nacos passes only a server that takes writes. */
const READ_ONLY_QUERY = /^\s*show global variables where variable_name\s*=\s*'read_only'\s*(?:;\s*)?$/i;

/** Logs in and runs the statement. Rows are dropped as they come. */
export function probeMysql(
  socket: Socket,
  { user, pwd, cmd }: HealthChecker & { type: "MYSQL" },
): Promise<ProbeResult> {
  return new Promise((resolve, reject) => {
    // Whoever runs the instance must not be able to ask for our files, or shape code that we compile.
    const connection = createConnection({
      stream: socket,
      user,
      password: pwd,
      flags: ["-LOCAL_FILES"],
      disableEval: true,
      rowsAsArray: true,
      connectTimeout: 0,
    });
    const asksReadOnly = READ_ONLY_QUERY.test(cmd);
    let result: ProbeResult = { outcome: "passed" };
    const failed = (error: QueryError): void => {
      if (error.sqlState === undefined) reject(error);
      else resolve({ outcome: "down", reason: error.message });
    };
    connection.on("error", failed);
    connection
      .query(cmd)
      .on("error", failed)
      .on("result", (row: unknown[]) => {
        if (asksReadOnly && row[1] === "ON")
          result = { outcome: "failed", reason: "the server is read-only" };
      })
      // Leaving without a goodbye would put a warning in the server's log at every check.
      .on("end", () => connection.end(() => resolve(result)));
  });
}
