import type { DestinationStream, Logger } from "pino";
import type { RecentLog } from "./process-facts.js";
import type { Settings } from "./settings/resolve.js";

type Pino = typeof import("pino");

const STANDARD_ERROR = 2;

/** A line that cannot be written, as on a full disk, is dropped with the stream that would hoard it. */
function standardError(pino: Pino, format: (line: string) => string): DestinationStream {
  let stream: DestinationStream | undefined;
  const drop = (): void => {
    stream = undefined;
  };
  return {
    write(line: string): void {
      stream ??= pino.destination({ dest: STANDARD_ERROR, sync: true }).on("error", drop);
      stream.write(format(line));
    },
  };
}

export async function createLogger({ logLevel, logFormat }: Settings, recent?: RecentLog): Promise<Logger> {
  // Loaded only now, so that a node's threads can start meanwhile.
  const { default: pino } = await import("pino");
  const isTerminal = process.stderr.isTTY === true;
  const readable = logFormat === "text" || (logFormat === "auto" && isTerminal);
  const format = readable
    ? (await import("pino-pretty")).prettyFactory({ singleLine: true, colorize: isTerminal })
    : String;
  return pino(
    {
      level: logLevel,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level): object => ({ level }) },
    },
    standardError(pino, (line) => {
      recent?.add(line);
      return format(line);
    }),
  );
}
