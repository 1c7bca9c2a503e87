import { suite } from "../../support/uvu.js";
import { startNodes } from "./nodes.js";
import { Sdk } from "./sdk.js";

const VERSIONS = process.env.INTEROP_SDKS?.split(",") ?? ["1.4.8", "2.0.4", "2.1.0", "2.5.2", "3.2.1"];

function versionsIn({ since, before }) {
  const reaches = (version, bound) => version.localeCompare(bound, "en", { numeric: true }) >= 0;
  return VERSIONS.filter((version) => reaches(version, since) && !(before && reaches(version, before)));
}

/** uvu stops a suite whose hook throws, but neither shows the error nor fails the process. */
export function loudly(hook) {
  return async () => {
    try {
      await hook();
    } catch (error) {
      console.error(error);
      process.exitCode = 1;
      throw error;
    }
  };
}

/**
 * Tests that share `size` server processes and one JVM for each SDK release from `since` on.
 * A test is handed `nodes`, the first one's `address`, the `sdks` from oldest to newest, and a `name`
 * that no other test uses.
 */
export function interopSuite(title, { size = 1, since }) {
  const test = suite(title);
  const sdks = [];
  const nodes = [];
  let names = 0;
  const fixture = () => ({ nodes, address: nodes[0].address, sdks, name: `case${names++}` });

  test.before(
    loudly(async () => {
      for (const version of versionsIn({ since })) sdks.push(await Sdk.start(version));
      nodes.push(...(await startNodes(size)));
    }),
  );
  test.after.each(loudly(() => Promise.all(sdks.map((sdk) => sdk.shutDownClients()))));
  test.after(() =>
    Promise.all([...sdks.map((sdk) => sdk.kill()), ...nodes.map((node) => node.stop("SIGKILL"))]),
  );

  return {
    /** One test for each release in the range, which it is handed as `sdk`. */
    eachSdk(promise, scenario, range) {
      for (const version of versionsIn({ since, ...range })) {
        test(`${version}: ${promise}`, () =>
          scenario({ ...fixture(), sdk: sdks.find((sdk) => sdk.version === version) }));
      }
    },
    /** One test for all releases together, so that they can share a slow step such as a restart. */
    allSdks(promise, scenario) {
      const add = versionsIn({ since }).length > 0 ? test : test.skip;
      add(promise, () => scenario(fixture()));
    },
    run: test.run,
  };
}
