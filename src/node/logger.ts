import { type Logger, pino } from "pino";
import type { Settings } from "./settings/resolve.js";

const STANDARD_ERROR = 2;

export async function createLogger({ logLevel, logFormat }: Settings): Promise<Logger> {
  const readable = logFormat === "text" || (logFormat === "auto" && process.stderr.isTTY);
  const destination = readable
    ? (await import("pino-pretty")).build({
        destination: STANDARD_ERROR,
        sync: true,
        singleLine: true,
        colorize: process.stderr.isTTY === true,
      })
    : pino.destination({ dest: STANDARD_ERROR, sync: true });
  return pino(
    {
      level: logLevel,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level): object => ({ level }) },
    },
    destination,
  );
}
