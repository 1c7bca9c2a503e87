import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { promisify } from "node:util";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { startTestServer, temporaryDirectory } from "../support/server.js";

const PRINTS = {
  "load.js": /0 errors.*right on every node/s,
  "configuration.js": /^the limit is now 11\n$/,
  "discovery.js": /^added 127.0.0.1:8080\ncalling 127.0.0.1:8080 in zone a\n$/,
};

let server;
test.before(async () => {
  server = await startTestServer();
});
test.after(() => server.stop());

for (const example of readdirSync("docs/examples").filter((name) => name.endsWith(".js"))) {
  test(`${example} does what it says, and then exits`, async () => {
    const home = temporaryDirectory();
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [`docs/examples/${example}`, server.address],
      {
        env: { ...process.env, HOME: home, USERPROFILE: home },
      },
    );
    assert.instance(PRINTS[example], RegExp);
    assert.match(stdout, PRINTS[example]);
  });
}

test.run();
