export {
  type CloseReason,
  Connection,
  type ConnectionOptions,
  type Push,
  type RequestOptions,
} from "./connection.js";
export { ClientError, type ClientErrorCode } from "./errors.js";
export type { JsonObject, Message } from "./messages.js";
