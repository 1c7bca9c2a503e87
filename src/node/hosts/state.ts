import { serveFuzzyServices } from "../../actors/fuzzy-services.js";
import { hostConfig } from "./config.js";
import type { HostContext, Hosted } from "./host.js";
import { hostNaming } from "./naming.js";
import { hostReplica } from "./replica.js";

export async function hostState(context: HostContext): Promise<Hosted> {
  const naming = hostNaming(context);
  serveFuzzyServices(context.world.office, naming);
  const config = await hostConfig(context);
  const replica = hostReplica(context, { naming: naming.machine, config: config.machine });
  return {
    async stop(): Promise<void> {
      replica.stop();
      await config.stop();
    },
  };
}
