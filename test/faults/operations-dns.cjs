// Preloaded into every thread of a node. Names that end in `.test` are answered from the JSON file named by
// TEST_NAMES, read at each lookup, and never reach a real resolver.
const dns = require("node:dns");
const { readFileSync } = require("node:fs");

const { lookup } = dns.promises;
dns.promises.lookup = async (name, options) => {
  if (!name.endsWith(".test")) return lookup(name, options);
  const addresses = JSON.parse(readFileSync(process.env.TEST_NAMES, "utf8"))[name];
  if (!addresses) throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: "ENOTFOUND" });
  const found = addresses.map((address) => ({ address, family: 4 }));
  return options?.all ? found : found[0];
};
require("node:module").syncBuiltinESMExports();
