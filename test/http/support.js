import { suite } from "uvu";
import { startTestServer } from "../support/server.js";

/** Calls a node as curl does. `json` is the body parsed, where it is JSON. */
export function httpOf({ address, settings }) {
  return async (place, query = {}, { form, ...options } = {}) => {
    const [method, path] = place.split(" ");
    const url = new URL(`http://${address}${settings.contextPath.replace(/\/$/, "")}${path}`);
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

/** A suite whose tests share one node, and are given `server` and `http`. */
export function suiteWithNode(name, options) {
  const test = suite(name);
  test.before(async (context) => {
    context.server = await startTestServer(options);
    context.http = httpOf(context.server);
  });
  test.after(({ server }) => server.stop());
  return test;
}
