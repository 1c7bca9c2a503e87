import type { HostContext, Hosted } from "./host.js";
import { hostNaming } from "./naming.js";

export async function hostState(context: HostContext): Promise<Hosted> {
  hostNaming(context);
  return { stop(): void {} };
}
