import { readFileSync } from "node:fs";
import * as assert from "uvu/assert";
import { endpointsOf } from "#src/acceptor/http/route.js";
import { ROUTES } from "#src/acceptor/http/routes.js";
import { eventually } from "../support/eventually.js";
import { metric, startTestServer } from "../support/server.js";
import { ROUTES_PAGE, routesPage } from "./routes-page.js";
import { httpOf, openRequest, suiteWithNode } from "./support.js";

const test = suiteWithNode("what all routes share", { allowedHosts: "Registry.example" });

const ENDPOINTS = ROUTES.flatMap(endpointsOf);
const FORM = { "content-type": "application/x-www-form-urlencoded" };
const MULTIPART = { "content-type": "multipart/form-data; boundary=b" };
const placeOf = ({ method, path, flag }) => `${method} ${path}${flag ? `?${flag.join("=")}` : ""}`;

test("a refusal names the parameter as it was sent, in its version's shape", async ({ http }) => {
  const instance = { serviceName: "s", ip: "127.0.0.2", port: 80 };
  const config = { dataId: "d", group: "G", content: "c" };
  for (const [place, query, message] of [
    ["POST /v1/ns/instance", { ...instance, ip: " " }, "ip is required"],
    ["POST /v1/ns/instance", { ...instance, port: "eighty" }, "port must be a number"],
    ["POST /v1/ns/instance", { ...instance, port: 70_000 }, "port must be a whole number from 0 to 65535"],
    ["POST /v1/ns/instance", { ...instance, healthy: "maybe" }, "healthy must be true or false"],
    ["POST /v1/ns/instance", { ...instance, metadata: "a" }, "metadata must be a JSON object or k=v,k2=v2"],
    ["POST /v1/ns/instance", { ...instance, metadata: `a=${"x".repeat(70_000)}` }, "metadata is longer than"],
    ["POST /v1/ns/instance", { ...instance, metadata: `{"a":${"[".repeat(99)}` }, "metadata must be JSON"],
    ["POST /v1/ns/instance", { ...instance, namespaceId: "a/b" }, "namespaceId may hold only"],
    [
      "POST /v1/ns/instance",
      { ...instance, metadata: "a=1,".repeat(20_000) },
      "metadata has more than 10000",
    ],
    ["DELETE /v1/cs/configs?delType=ids", { ids: ",".repeat(20_000) }, "caused: ids has more than 10000"],
    ["POST /v1/cs/configs", { ...config, tenant: "a/b" }, "tenant may hold only"],
    ["POST /v1/cs/configs", { ...config, desc: "x".repeat(200) }, "desc is longer than"],
    ["POST /v1/cs/configs", { ...config, content: "" }, "caused: content is required;"],
  ]) {
    const { status, text } = await http(place, query);
    assert.equal([status, text.slice(0, message.length)], [400, message]);
  }
  const missing = await http("POST /v2/ns/instance", { serviceName: "s", port: 80 });
  assert.equal(
    [missing.status, missing.json],
    [400, { code: 10000, message: "parameter missing", data: "ip is required" }],
  );
  assert.is((await http("POST /v2/ns/instance", { ...instance, weight: -1 })).json.code, 21001);
  const { json } = await http("GET /v3/client/cs/config", { dataId: "d", groupName: "a b" });
  assert.equal([json.code, json.data.split(" ")[0]], [20002, "groupName"]);
});

test("no route fails unexpectedly on nonsense, and none that is unserved says ok", async ({ http }) => {
  for (const endpoint of ENDPOINTS) {
    for (const value of ["-1", '{"__proto__":[]}']) {
      const query = Object.fromEntries(endpoint.parameters.map((name) => [name, value]));
      const { status, text } = await http(placeOf(endpoint), query);
      assert.not.match(text, "internal error", placeOf(endpoint));
      if (endpoint.route.unserved) assert.equal([status, text.includes(endpoint.route.summary)], [501, true]);
    }
  }
  assert.is((await http("GET /v1/ns/unknown")).status, 501);
  assert.is((await http("GET /v2/unknown")).json.code, 20004);
  const { status, headers } = await http("POST /v1/ns/instance/beat");
  assert.equal([status, headers.get("allow")], [405, "PUT"]);
});

test("text in another encoding is refused, not stored damaged", async ({ http, server }) => {
  const part = '--b\r\nContent-Disposition: form-data; name="content"\r\n\r\n\xd6\xd0\r\n--b--\r\n';
  for (const [body, type] of [
    ["content=%D6%D0%CE%C4", FORM],
    [Buffer.from("content=\xd6\xd0", "latin1"), FORM],
    [Buffer.from(part, "latin1"), MULTIPART],
  ]) {
    const { status, text } = await openRequest(
      server,
      "POST",
      "/nacos/v1/cs/configs?dataId=gbk&group=G",
      type,
    ).end(body).answer;
    assert.equal([status, text.includes("UTF-8")], [400, true]);
  }
  assert.is((await http("GET /v1/cs/configs?dataId=gbk&group=G")).status, 404);
});

test("a request past a limit is refused, without waiting for the rest of it", async ({ http, server }) => {
  const declared = openRequest(server, "POST", "/nacos/v1/cs/configs", {
    ...FORM,
    "content-length": 2 ** 30,
  });
  declared.flushHeaders();
  const chunked = openRequest(server, "POST", "/nacos/v1/ns/instance", { ...FORM, connection: "keep-alive" });
  chunked.write(Buffer.alloc(5 * 2 ** 20, "a"));
  for (const sent of [declared, chunked]) {
    assert.is((await sent.answer).status, 413);
    sent.destroy();
  }
  assert.match(
    (await http("POST /v1/ns/instance", {}, { body: "a&".repeat(1e6), headers: FORM })).text,
    "at most 1000 parameters",
  );
});

test("a content of the largest size passes, however much escaping it needs", async ({ http }) => {
  const content = "中".repeat(Math.floor((10 * 2 ** 20) / 3));
  const name = { dataId: "large", group: "G" };
  assert.is((await http("POST /v1/cs/configs", name, { form: { content } })).text, "true");
  assert.ok((await http("GET /v1/cs/configs", name)).text === content);
});

test("a page from another origin can neither read nor write, and no program is taken for one", async ({
  server,
}) => {
  const own = server.address;
  const browser = { "user-agent": "curl/8", "accept-language": "en", "accept-encoding": "gzip, deflate" };
  const before = await metric(server, "muster_requests_total", 'operation="config.publish"');
  let admitted = 0;
  for (const [who, headers, status] of [
    ["a form on another site", { ...browser, origin: "http://other.example" }, 403],
    ["a page on another port", { ...browser, origin: "http://127.0.0.1:1" }, 403],
    ["another port of a listed name", { ...browser, origin: "http://registry.example:81" }, 403],
    ["a sandboxed page", { ...browser, origin: "null" }, 403],
    ["an image on another site", { ...browser, "sec-fetch-site": "cross-site" }, 403],
    ["a rebound name, writing", { ...browser, host: "other.example", origin: "http://other.example" }, 403],
    ["a rebound name, reading", { ...browser, host: "other.example" }, 403],
    ["a name that only ends like localhost", { ...browser, host: "otherlocalhost" }, 403],
    ["our own page", { ...browser, origin: `http://${own}`, "sec-fetch-site": "same-origin" }, 200],
    ["the address bar", { ...browser, host: "localhost:8848", "sec-fetch-site": "none" }, 200],
    [
      "our page by a listed name",
      { ...browser, host: "registry.example", origin: "https://registry.example" },
      200,
    ],
    ["our page behind a proxy", { ...browser, origin: "http://registry.example" }, 200],
    ["the Java SDK", { host: "nacos.internal:8848", "accept-encoding": "gzip,deflate,sdch" }, 200],
    ["PowerShell", { host: "nacos.internal", "user-agent": "Mozilla/5.0 WindowsPowerShell/5.1" }, 200],
    ["the fetch of Node.js", { ...browser, host: "nacos.internal", "sec-fetch-mode": "cors" }, 200],
  ]) {
    const sent = openRequest(
      server,
      "POST",
      "/nacos/v1/cs/configs?dataId=guarded&group=G&content=x",
      headers,
    );
    assert.is((await sent.end().answer).status, status, who);
    admitted += Number(status === 200);
  }
  assert.is(await metric(server, "muster_requests_total", 'operation="config.publish"'), before + admitted);
});

test("stalled uploads are bounded together, shut no small request out, and free their room", async () => {
  const server = await startTestServer({ maxBytesInFlight: 2 ** 20, contextPath: "/" });
  const http = httpOf(server);
  const publish = async (bytes) =>
    (await http("POST /v1/cs/configs?dataId=d&group=G", {}, { form: { content: "x".repeat(bytes) } })).status;
  try {
    let stalled;
    // If the two overlap, the upload may be the one that is refused.
    await eventually(async () => {
      stalled?.destroy();
      stalled = openRequest(server, "POST", "/v1/cs/configs", FORM);
      stalled.answer.catch(() => {});
      await new Promise((written) => stalled.write(Buffer.alloc(900_000, "a"), written));
      await http("GET /v1/console/health/liveness");
      assert.is(await publish(500_000), 503);
    });
    assert.is(await publish(10), 200);
    stalled.destroy();
    await eventually(async () => assert.is(await publish(500_000), 200));
    assert.is((await http("GET /nacos/v1/console/health/liveness")).status, 404);
  } finally {
    await server.stop();
  }
});

test("a request outside the context path is told where it is", async ({ server }) => {
  const { status, text } = await openRequest(server, "GET", "/v1/ns/instance/list").end().answer;
  assert.equal([status, text.includes("the context path is /nacos")], [404, true]);
});

test("a path may be escaped or absolute, and one that is badly escaped is refused", async ({
  server,
  http,
}) => {
  await http("POST /v1/ns/instance", { serviceName: "a/b", ip: "127.0.0.9", port: 80 });
  const get = (path) => openRequest(server, "GET", path).end().answer;
  for (const path of [
    "/nacos/v1/ns/instance/l%69st?serviceName=a%2Fb",
    `http://${server.address}/nacos/v1/ns/instance/list?serviceName=a%2Fb`,
    "/nacos/prometheus/namespaceId/public/service/a%2Fb?service=other",
  ])
    assert.match((await get(path)).text, "127.0.0.9", path);
  for (const path of ["/nacos/v1/%", "/nacos/prometheus/namespaceId/%D6"])
    assert.equal((await get(path)).status, 400, path);
});

test("the OpenAPI document and the page of routes follow the tables", async ({ http }) => {
  const places = ENDPOINTS.map(placeOf);
  assert.equal(
    places.filter((place, at) => places.indexOf(place) !== at),
    [],
    "served twice",
  );
  const { paths } = (await http("GET /openapi.json")).json;
  for (const { path, method, route } of ENDPOINTS)
    assert.is(!paths[path]?.[method.toLowerCase()], !!route.unserved, path);
  const required = paths["/v3/client/ns/instance"].delete.parameters.filter(
    (parameter) => parameter.required,
  );
  assert.equal(
    required.map(({ name }) => name),
    ["serviceName", "ip", "port"],
  );
  const unpadded = (page) => page.replace(/\s|-{3,}/g, "");
  assert.ok(
    unpadded(readFileSync(ROUTES_PAGE, "utf8")) === unpadded(routesPage()),
    "run node test/http/routes-page.js",
  );
});

test("an upload of millions of empty parts is refused, and does not fill the heap", async ({ http }) => {
  const body = "--b\r\n\r\n\r\n".repeat(3_000_000);
  const { status, text } = await http("POST /v1/cs/configs", {}, { body, headers: MULTIPART });
  assert.equal([status, text.includes("more than 1000 parts")], [400, true]);
});

test("a query that is not escaped is refused, not stored damaged", async ({ server }) => {
  const path = Buffer.from("/nacos/v1/cs/configs?dataId=raw&group=G&content=中文").toString("latin1");
  assert.is((await openRequest(server, "POST", path).end().answer).status, 400);
});

test("a body sent byte by byte and a padded long poll count for the memory that they hold", async () => {
  const server = await startTestServer({ maxBytesInFlight: 2 ** 20 });
  const http = httpOf(server);
  const poll = (headers, signal) => {
    const form = { "Listening-Configs": "padded\x02G\x02\x01", padding: "x".repeat(600_000) };
    return http("POST /v1/cs/configs/listener", {}, { form, headers, signal });
  };
  try {
    const trickle = openRequest(server, "POST", "/nacos/v1/ns/instance", {
      ...FORM,
      connection: "keep-alive",
    });
    for (let sent = 0; sent < 3000; sent++) trickle.write("a");
    assert.is((await trickle.end().answer).status, 503);
    trickle.destroy();

    const leaving = new AbortController();
    const held = poll({ "Long-Pulling-Timeout": "60000" }, leaving.signal).catch(() => {});
    await eventually(async () => assert.is(await metric(server, "muster_config_listens"), 1));
    assert.match((await poll()).text, "too many long polls");
    leaving.abort();
    await held;
    await eventually(async () => assert.is((await poll()).status, 200));
  } finally {
    await server.stop();
  }
});

test.run();
