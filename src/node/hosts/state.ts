import { serveFuzzyServices } from "../../actors/fuzzy-services.js";
import { SwitchesMachine } from "../../actors/switches.js";
import { hostAccess } from "./access.js";
import { hostBackups } from "./backups.js";
import { hostConfig } from "./config.js";
import { hostDistro } from "./distro.js";
import { hostPeers } from "./distro-pool.js";
import { hostEvents } from "./events.js";
import { hostHealthChecks } from "./health-checks.js";
import type { HostContext, Hosted } from "./host.js";
import { hostNaming } from "./naming.js";
import { hostReplica } from "./replica.js";

export async function hostState(context: HostContext): Promise<Hosted> {
  const { peers, ...pool } = hostPeers(context);
  const naming = hostNaming(context, peers);
  const distro = hostDistro(context, naming, peers);
  serveFuzzyServices(context.world.office, naming);
  const config = await hostConfig(context);
  const switches = new SwitchesMachine(context.world.office);
  switches.onChange(() => {
    naming.pace.paused = !switches.current.expireInstances;
  });
  const healthChecks = hostHealthChecks(context, naming.machine, switches);
  const access = hostAccess(context);
  const replica = hostReplica(context, {
    naming: naming.machine,
    config: config.machine,
    access: access.machine,
    switches,
  });
  const backups = await hostBackups(context);
  const events = await hostEvents(context, peers);
  await access.prepare();
  return {
    async stop(): Promise<void> {
      healthChecks.stop();
      await backups?.stop();
      await distro.stop();
      await events.stop();
      replica.stop();
      await Promise.all([config.stop(), access.stop(), pool.stop()]);
    },
  };
}
