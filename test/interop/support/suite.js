import { suite } from "uvu";
import { startNodes } from "./nodes.js";
import { Sdk } from "./sdk.js";

const VERSIONS = process.env.INTEROP_SDKS?.split(",") ?? ["2.0.4", "2.1.0", "2.5.2", "3.2.1"];

function versionsSince(oldest) {
  return VERSIONS.filter((version) => version.localeCompare(oldest, "en", { numeric: true }) >= 0);
}

/**
 * Tests that share `size` server processes and one JVM for each SDK release from `since` on.
 * A test is handed `nodes`, the first one's `address`, and a `name` that no other test uses.
 */
export function interopSuite(title, { size = 1, since = "2.0" } = {}) {
  const test = suite(title);
  const sdks = [];
  const nodes = [];
  let names = 0;
  const fixture = () => ({ nodes, address: nodes[0].address, name: `case${names++}` });

  test.before(async () => {
    for (const version of versionsSince(since)) sdks.push(await Sdk.start(version));
    nodes.push(...(await startNodes(size)));
  });
  test.after.each(() => Promise.all(sdks.map((sdk) => sdk.shutDownClients())));
  test.after(() =>
    Promise.all([...sdks.map((sdk) => sdk.kill()), ...nodes.map((node) => node.stop("SIGKILL"))]),
  );

  return {
    /** One test for each release, which it is handed as `sdk`. */
    eachSdk(promise, scenario, oldest = since) {
      for (const version of versionsSince(oldest)) {
        test(`${version}: ${promise}`, () =>
          scenario({ ...fixture(), sdk: sdks.find((sdk) => sdk.version === version) }));
      }
    },
    /** One test that is handed every release as `sdks`, so that they can share a slow step such as a restart. */
    allSdks(promise, scenario) {
      test(promise, () => scenario({ ...fixture(), sdks }));
    },
    run: test.run,
  };
}
