export type { JsonObject } from "../wire/json-body.js";
export { MusterClient } from "./client.js";
export type { ConfigListener } from "./config-listens.js";
export type { Config } from "./config-sources.js";
export type { Configs, PublishOptions } from "./configs.js";
export {
  type CloseReason,
  Connection,
  type ConnectionOptions,
  type Push,
  type RequestOptions,
} from "./connection.js";
export { ClientError, type ClientErrorCode } from "./errors.js";
export type { Instance, InstanceAddress, InstanceChange, NewInstance, Selection } from "./instances.js";
export type { Message } from "./messages.js";
export type { Naming } from "./naming.js";
export type { CallOptions, ClientOptions, TlsOptions, Watcher } from "./options.js";
export type { Outcome } from "./registrations.js";
export type { ServiceListener } from "./service-lists.js";
