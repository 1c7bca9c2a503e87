import { DEFAULT_HTTP_PORT } from "../model/ports.js";

/** A server, named by its HTTP port as in every Nacos SDK. An IPv6 host keeps its brackets. */
export interface Address {
  host: string;
  port: number;
}

const SHOWN_CHARACTERS = 100;
const ADDRESS = /^(?:http:\/\/)?(?<host>\[[\da-f:.]+\]|[\w.-]+)(?::(?<port>\d{1,5}))?\/?$/i;

export function parseAddress(text: string): Address {
  const parts = ADDRESS.exec(text.trim())?.groups;
  const port = Number(parts?.port ?? DEFAULT_HTTP_PORT);
  if (!parts?.host || port < 1 || port > 65535) {
    throw new TypeError(
      `${JSON.stringify(text.slice(0, SHOWN_CHARACTERS))} is not a server address such as 127.0.0.1:8848`,
    );
  }
  return { host: parts.host, port };
}
