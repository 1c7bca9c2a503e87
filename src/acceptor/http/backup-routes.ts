import { pipeline } from "node:stream/promises";
import { takeBackup } from "../../operations/backup.js";
import type { Route } from "./route.js";
import { turnOf } from "./turn.js";

/** A reader that takes nothing for this long loses its turn. */
const STALL_MS = 60_000;

export const BACKUP_ROUTES: Route[] = [
  {
    at: ["GET /v3/muster/backup"],
    summary: "Download a backup of everything durable",
    async serve(call) {
      const { response } = call;
      await turnOf(response);
      const backup = await call.run(takeBackup);
      response.setTimeout(STALL_MS, () => response.destroy());
      response.writeHead(200, {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": 'attachment; filename="muster.backup"',
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
      });
      // A failure cuts the connection, which is the only way left to tell the reader.
      await pipeline(backup, response).catch(() => {});
    },
  },
];
