import { setTimeout as sleep } from "node:timers/promises";

/** Retries a check until it stops throwing. The deadline is generous: it guards against hangs, not slowness. */
export async function eventually(check, timeoutMs = 20_000) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await sleep(20);
    }
  }
}
