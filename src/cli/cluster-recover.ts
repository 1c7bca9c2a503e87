import { once } from "node:events";
import { connect } from "node:tls";
import { Command, Option } from "commander";
import { AdminClient, type AdminError } from "../client/admin/index.js";
import { splitAddress } from "../model/node-address.js";
import type { Survivor } from "../node/recover.js";

const ASK_TIMEOUT_MS = 5000;

/** Nothing is sent or believed, so the certificate does not matter. */
function speaksTls(address: string): Promise<boolean> {
  const { host, port } = splitAddress(address);
  const socket = connect({ host: host.replace(/[[\]]/g, ""), port, rejectUnauthorized: false });
  return once(socket, "secureConnect", { signal: AbortSignal.timeout(ASK_TIMEOUT_MS) })
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** A node that answers with a refusal, such as for lack of a login, may well be one of the cluster. */
function mayStillRun(address: string, clusterId: string): Promise<boolean> {
  return new AdminClient({ address, timeoutMs: ASK_TIMEOUT_MS }).cluster.status().then(
    (status) => status.clusterId === clusterId,
    (error: AdminError) => error.status !== undefined || speaksTls(address),
  );
}

async function approve(survivor: Survivor, confirmed: string | undefined): Promise<boolean> {
  const { clusterId, self, others, lastTerm, lastIndex } = survivor;
  if (others.length === 0 && self.voter)
    throw new Error("this node is its cluster's only member; start it as it is");
  const addresses = others.map(({ address }) => address);
  const answers = await Promise.all(addresses.map((address) => mayStillRun(address, clusterId)));
  const running = addresses.filter((_address, at) => answers[at]);
  if (running.length > 0) {
    throw new Error(
      `other members still run (${running.join(", ")}); stop them first, or two clusters would serve`,
    );
  }
  if (confirmed === clusterId) return true;
  console.log(
    [
      `${self.address} has the log of cluster ${clusterId} up to term ${lastTerm}, index ${lastIndex}.`,
      "Of several survivors, recover the one with the highest term, and then the highest index.",
      `Writes that only ${addresses.join(" and ")} had will be lost, and those nodes can return only empty.`,
      `Nothing has changed. To go ahead, add: --confirm ${clusterId}`,
    ].join("\n"),
  );
  return false;
}

async function recover({ dataDir, confirm }: { dataDir: string; confirm?: string }): Promise<void> {
  const { recoverCluster } = await import("../node/recover.js");
  if (await recoverCluster(dataDir, (survivor) => approve(survivor, confirm))) {
    console.log(
      "This node is now the only voter of a new cluster. Start it, then the others with empty data directories.",
    );
  } else {
    process.exitCode = 1;
  }
}

export function recoverCommand(): Command {
  return new Command("recover")
    .description("after losing a majority for good, make a stopped survivor the only voter of a new cluster")
    .addOption(
      new Option("--data-dir <folder>", "the survivor's data").env("MUSTER_DATA_DIR").makeOptionMandatory(),
    )
    .option("--confirm <cluster-id>", "go ahead; without it, only say what would happen")
    .action(recover);
}
