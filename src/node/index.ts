export { type ErrorCode, ServerError } from "../base/errors.js";
export type { TraceEvent } from "../model/trace.js";
export { type Cluster, type ClusterOptions, startCluster } from "./cluster.js";
export type { TraceListener } from "./feed-reader.js";
export { type Server, startServer } from "./server.js";
export type { ServerOptions, Settings } from "./settings/resolve.js";
