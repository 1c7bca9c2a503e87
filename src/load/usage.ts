import pidusage from "pidusage";

export interface Usage {
  /** User and system time of all threads since the processes started. */
  cpuMs: number;
  residentBytes: number;
}

/** Summed over the processes. */
export async function usageOf(pids: number[]): Promise<Usage> {
  const usage = { cpuMs: 0, residentBytes: 0 };
  for (const pid of pids) {
    const { ctime, memory } = await pidusage(pid).catch((cause: unknown) => {
      throw new Error(`there is no process ${pid} on this host`, { cause });
    });
    usage.cpuMs += ctime;
    usage.residentBytes += memory;
  }
  return usage;
}
