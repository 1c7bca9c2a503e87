import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import { createConnection, type QueryError } from "mysql2";
import type { ProbeResult } from "../model/health-check.js";
import type { HealthChecker } from "../model/service-settings.js";

/** With this statement, Nacos passes only a server that takes writes. */
const READ_ONLY_QUERY = /^\s*show global variables where variable_name\s*=\s*'read_only'\s*(?:;\s*)?$/i;

const MAX_ANSWER_BYTES = 2 ** 20;

/**
 * mysql2 gathers a packet of up to 1 GiB, and some malformed ones make it throw from its data listener,
 * which on the socket itself would end this thread.
 */
function shielded(socket: Socket, fail: (error: unknown) => void): Duplex {
  const stream = new Duplex({
    read(): void {},
    write(chunk: Buffer, _encoding, written): void {
      socket.write(chunk);
      written();
    },
  });
  socket.on("close", () => stream.destroy());
  socket.on("data", (chunk) => {
    try {
      if (socket.bytesRead > MAX_ANSWER_BYTES) throw new Error(`it sent more than ${MAX_ANSWER_BYTES} bytes`);
      stream.emit("data", chunk);
    } catch (error) {
      fail(error);
    }
  });
  return stream;
}

/** Logs in and runs the statement. Rows are dropped as they come. */
export function probeMysql(
  socket: Socket,
  { user, pwd, cmd }: HealthChecker & { type: "MYSQL" },
): Promise<ProbeResult> {
  return new Promise((resolve, reject) => {
    // Whoever runs the instance must not be able to ask for our files, or shape code that we compile.
    const connection = createConnection({
      stream: shielded(socket, reject),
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
