import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { serveConsole } from "#src/acceptor/http/console-files.js";
import { startTestServer, temporaryDirectory } from "../support/server.js";
import { openRequest, suiteWithNode } from "./support.js";

const test = suiteWithNode("the console's files");

const scriptOf = (page) => /src="\.(\/assets\/[^"]+\.js)"/.exec(page)[1];

test("the page has a strict policy, with a nonce of its own each time", async ({ http }) => {
  const pages = [await http("GET /"), await http("GET /index.html")];
  const nonces = pages.map(({ status, headers, text }) => {
    assert.equal(status, 200, text);
    const policy = headers.get("content-security-policy");
    assert.match(policy, /^default-src 'none'; script-src 'self';/);
    assert.doesNotMatch(policy, /unsafe/);
    const [, nonce] = /'nonce-(.+?)'/.exec(policy);
    assert.ok(text.includes(`nonce="${nonce}"`));
    return nonce;
  });
  assert.notEqual(nonces[0], nonces[1]);
});

test("an asset is cached for good, and compressed as the browser allows", async ({ http }) => {
  const place = `GET ${scriptOf((await http("GET /")).text)}`;
  const accepting = (encodings) => http(place, {}, { headers: { "accept-encoding": encodings } });
  const plain = await accepting("identity");
  assert.equal(plain.headers.get("content-encoding"), null);
  assert.match(plain.headers.get("cache-control"), /immutable/);
  const choices = { "gzip, deflate, br": "br", "gzip, deflate": "gzip", "br;q=0, GZIP; q=0.5": "gzip" };
  for (const [encodings, chosen] of Object.entries(choices)) {
    const { headers, text } = await accepting(encodings);
    assert.equal(headers.get("content-encoding"), chosen);
    assert.ok(Number(headers.get("content-length")) < plain.bytes.length / 2);
    assert.ok(text === plain.text);
  }
});

test("no other file is served, and unknown routes stay unknown", async ({ server, http }) => {
  for (const name of ["absent.js", "../../src/cli/main.js", "..%2f..%2fsrc%2fcli%2fmain.js", "%00.js", ""]) {
    assert.equal((await openRequest(server, "GET", `/nacos/assets/${name}`).end().answer).status, 404, name);
  }
  assert.equal((await http("POST /")).status, 405);
  for (const path of ["/services", "/v3/absent"])
    assert.match((await http(`GET ${path}`, {}, { headers: { accept: "text/html" } })).text, /no such API/);
});

test("the root and the bare context path lead to the console, whatever the context path", async () => {
  for (const contextPath of ["/tools/registry", "/"]) {
    const server = await startTestServer({ contextPath });
    try {
      for (const path of ["/", contextPath]) {
        const response = await fetch(`http://${server.address}${path}`);
        assert.equal(new URL(response.url).pathname, contextPath.replace(/\/?$/, "/"));
        assert.match(await response.text(), /<title>Muster/);
      }
    } finally {
      await server.stop();
    }
  }
});

test("a console that was not built says so", async () => {
  const empty = temporaryDirectory();
  const server = createServer((request, response) => serveConsole(request, response, "/", empty));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const response = await fetch(`http://127.0.0.1:${server.address().port}/`);
  const text = await response.text();
  server.close();
  assert.equal(response.status, 404);
  assert.match(text, /was not built.*npm run build/);
});

test.run();
