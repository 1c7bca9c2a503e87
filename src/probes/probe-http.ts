import { request } from "node:http";
import type { Socket } from "node:net";
import { checkHeadersOf, type ProbeResult } from "../model/health-check.js";
import type { HealthChecker } from "../model/service-settings.js";

/** Nacos takes these for "busy", which counts only when it repeats. */
const BUSY_STATUSES = new Set([302, 503]);

/** One GET, judged by its status. The body is not read and a redirect is not followed. */
export function probeHttp(
  socket: Socket,
  host: string,
  port: number,
  { path, headers, expectedResponseCode }: HealthChecker & { type: "HTTP" },
): Promise<ProbeResult> {
  return new Promise((resolve, reject) => {
    const options = {
      createConnection: () => socket,
      host,
      port,
      path: path.startsWith("/") ? path : `/${path}`,
      headers: { "User-Agent": "Muster-Health-Check", ...Object.fromEntries(checkHeadersOf(headers)) },
    };
    request(options, ({ statusCode = 0 }) => {
      if (statusCode === 200 || statusCode === expectedResponseCode) resolve({ outcome: "passed" });
      else
        resolve({
          outcome: BUSY_STATUSES.has(statusCode) ? "failed" : "down",
          reason: `status ${statusCode}`,
        });
    })
      .on("error", reject)
      .end();
  });
}
