import { Command } from "commander";
import { DEFAULT_HTTP_PORT } from "../model/ports.js";
import { startCluster } from "../node/cluster.js";
import { optionsFrom } from "../node/settings/environment.js";

interface DevFlags {
  nodes: string;
  port: string;
  dataDir?: string;
  logLevel: string;
}

async function dev({ nodes, ...flags }: DevFlags): Promise<void> {
  const interrupted = new Promise<undefined>((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => resolve(undefined));
  });
  if (!/^\d+$/.test(nodes)) throw new Error(`--nodes must be a whole number, not ${JSON.stringify(nodes)}`);
  // Only the flags count: a variable meant for a real node must not point this cluster at its data.
  const cluster = await startCluster(Number(nodes), optionsFrom(flags, {}));
  console.log(
    [
      `A cluster is ready at ${cluster.address}`,
      `Look at it with: muster cluster status --address ${cluster.nodes[0]?.address}`,
      flags.dataDir ? "Ctrl-C stops it." : "Ctrl-C stops it and deletes its data.",
    ].join("\n"),
  );
  const cause = await Promise.race([interrupted, ...cluster.nodes.map(({ closed }) => closed)]);
  await cluster.stop();
  if (cause) throw cause;
}

export function devCommand(): Command {
  return new Command("dev")
    .description("run a cluster on loopback, for development")
    .option("--nodes <count>", "how many", "3")
    .option(
      "--port <port>",
      "of the first node, the others in steps of 2; 0 picks free ones",
      String(DEFAULT_HTTP_PORT),
    )
    .option("--data-dir <folder>", "keep the data here, and not in a temporary folder")
    .option("--log-level <level>", "as for serve", "error")
    .action(dev);
}
