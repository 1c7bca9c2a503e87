import type { Hosted } from "./host.js";

export async function hostRaft(): Promise<Hosted> {
  return { stop(): void {} };
}
