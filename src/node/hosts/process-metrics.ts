import { X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { every } from "../../base/clock.js";
import { VERSION } from "../../base/version.js";
import { descriptorLimit } from "../../runtime/descriptor-limit.js";
import { counter, gauge } from "../../runtime/metrics.js";
import type { HostContext } from "./host.js";

const DESCRIPTORS = "/proc/self/fd";
/** For what is read off the thread, and so cannot be read by a scrape. */
const REFRESH_MS = 15_000;

/** Keeps the last value that it could read. */
async function kept<Value>({ world }: HostContext, read: () => Promise<Value>): Promise<() => Value> {
  let value = await read();
  every(world.clock, REFRESH_MS, async () => {
    value = await read().catch(() => value);
  });
  return () => value;
}

async function measureDescriptors(context: HostContext): Promise<void> {
  const open = await kept(context, async () => (await readdir(DESCRIPTORS)).length);
  const most = descriptorLimit();
  gauge(context.metrics, "process_open_fds", "Open file descriptors", open);
  gauge(context.metrics, "process_max_fds", "The limit on file descriptors", () => most);
}

function expiriesOf(pem: string): number[] {
  const certificates = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return certificates.map((one) => Date.parse(new X509Certificate(one).validTo) / 1000);
}

/** It follows the files by the rule that the ports do, so a replacement that they refuse does not count. */
async function measureCertificate(context: HostContext): Promise<void> {
  const [tls] = Object.values(context.settings.tls);
  if (!tls) return;
  const certificates = await (await import("../../base/tls.js")).Certificates.load(tls);
  const expiry = await kept(context, async () => {
    await certificates.reload();
    return Math.min(...expiriesOf(certificates.pem.cert));
  });
  const help = "When the first certificate of the node's chain expires, in Unix time";
  gauge(context.metrics, "muster_tls_certificate_expiry_timestamp_seconds", help, expiry);
}

export async function measureProcess(context: HostContext): Promise<void> {
  const { metrics, world } = context;
  const build = { version: VERSION, nodejs: process.versions.node };
  gauge(metrics, "muster_build_info", "The versions of Muster and Node.js", () => [[build, 1]]);
  gauge(metrics, "muster_ready", "1 while the node passes its readiness check", () =>
    Number(!world.status.heldBy),
  );
  gauge(
    metrics,
    "muster_memory_limit_bytes",
    "Memory that the node may use",
    () => context.settings.memoryMb * 2 ** 20,
  );
  gauge(metrics, "process_resident_memory_bytes", "Resident memory", () => process.memoryUsage.rss());
  const startedAt = Math.round(Date.now() / 1000 - process.uptime());
  gauge(metrics, "process_start_time_seconds", "Start of the process, in Unix time", () => startedAt);
  counter(metrics, "process_cpu_seconds_total", "CPU time of all threads", () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });
  if (existsSync(DESCRIPTORS)) await measureDescriptors(context);
  await measureCertificate(context);
}
