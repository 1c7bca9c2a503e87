import { LOG_LEVELS, type LogLevel } from "../../base/log.js";
import { DEFAULT_HTTP_PORT } from "../../model/ports.js";
import { integer, oneOf, setting, text } from "./setting.js";

export const PROCESS_SETTINGS = {
  host: setting({ description: "Address to listen on", kind: text("address"), default: "127.0.0.1" }),
  port: setting({
    description: "HTTP port, the one that SDKs are given; 0 picks a free set of ports",
    kind: integer("port", 0, 65_535),
    default: DEFAULT_HTTP_PORT,
  }),
  grpcPort: setting<number | undefined>({
    description: "SDK gRPC port; stock SDKs look for it 1000 above the port they are given",
    kind: integer("port", 1, 65_535),
    default: undefined,
    defaultText: "port + 1000",
  }),
  clusterPort: setting<number | undefined>({
    description: "Port for other nodes; opens only with a cluster secret",
    kind: integer("port", 1, 65_535),
    default: undefined,
    defaultText: "port + 1001",
  }),
  dataDir: setting({
    description: "Data directory, locked while the node runs",
    kind: text("path"),
    default: "./data",
  }),
  auth: setting<"on" | "off" | "report" | undefined>({
    description: "Whether callers must log in; report serves everybody, and lists who would be refused",
    kind: oneOf(["on", "off", "report"]),
    default: undefined,
    defaultText: "on, but off on a loopback host",
  }),
  acceptors: setting<number | undefined>({
    description: "Threads that serve connections",
    kind: integer("count", 1, 64),
    default: undefined,
    defaultText: "from the usable cores",
  }),
  placement: setting<"spread" | "single">({
    description: "Whether actors get their own threads or share one",
    kind: oneOf(["spread", "single"]),
    default: "spread",
  }),
  memoryMb: setting<number | undefined>({
    description: "Memory that the threads' heap limits are shared out from",
    kind: integer("MiB", 256, 2 ** 22),
    default: undefined,
    defaultText: "the container's limit, or the machine's memory",
  }),
  maxBytesInFlight: setting<number | undefined>({
    description: "Request bytes that one acceptor works on at once; more are refused as retryable",
    kind: integer("bytes", 2 ** 16, 2 ** 32),
    default: undefined,
    defaultText: "its share of a sixteenth of the memory, from 40 to 128 MiB",
  }),
  logLevel: setting<LogLevel>({
    description: "Least severe level logged; debug adds trace events",
    kind: oneOf(LOG_LEVELS),
    default: "info",
  }),
  logFormat: setting<"auto" | "json" | "text">({
    description: "Format of the log on standard error; auto is text on a terminal",
    kind: oneOf(["auto", "json", "text"]),
    default: "auto",
  }),
};
