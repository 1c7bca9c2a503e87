import { once } from "node:events";
import { request } from "node:http";
import { text as textOf } from "node:stream/consumers";
import { nodeSuite } from "../support/naming.js";

/** Calls a node as curl does. `json` is the body parsed, where it is JSON. */
export function httpOf({ address, settings }) {
  return async (place, query = {}, { form, ...options } = {}) => {
    const [method, path] = place.split(" ");
    const url = new URL(`http://${address}${(settings?.contextPath ?? "/nacos").replace(/\/$/, "")}${path}`);
    for (const [name, value] of Object.entries(query)) url.searchParams.append(name, value);
    const response = await fetch(url, { method, body: form && new URLSearchParams(form), ...options });
    const bytes = Buffer.from(await response.arrayBuffer());
    const text = bytes.toString();
    const isJson = response.headers.get("content-type")?.startsWith("application/json") && text;
    return {
      status: response.status,
      headers: response.headers,
      bytes,
      text,
      json: isJson && JSON.parse(text),
    };
  };
}

/** For what `fetch` will not send: any header, and a path that is not escaped. */
export function openRequest({ address }, method, path, headers) {
  const [host, port] = address.split(":");
  const sent = request({ host, port, method, path, headers, agent: false });
  const answer = once(sent, "response").then(async ([response]) => ({
    status: response.statusCode,
    text: await textOf(response),
  }));
  return Object.assign(sent, { answer });
}

/** A suite whose tests share one node, and are also given `http`. */
export function suiteWithNode(name, options) {
  const test = nodeSuite(name, options);
  test.before((context) => {
    context.http = httpOf(context.server);
  });
  return test;
}
