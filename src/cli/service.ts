import { Command, InvalidArgumentError } from "commander";
import { flagOf } from "../base/flag.js";
import { AdminError } from "../client/admin/index.js";
import type { InstanceSettings, ServiceId, ServiceSettings } from "../client/admin/services.js";
import type { InstanceAddress } from "../client/instances.js";
import { DEFAULT_CLUSTER } from "../model/instance.js";
import { adminOf } from "./admin.js";
import {
  metadataOption,
  namespaceOption,
  pairs,
  parseNumber,
  printDone,
  printJson,
  printList,
  type ScopedFlags,
  scopedVerb,
  verb,
} from "./everyday.js";

type ServiceFlags = ScopedFlags & ServiceSettings;
type InstanceFlags = ScopedFlags & InstanceSettings & { cluster: string };

function idOf(serviceName: string, { namespace, group }: ScopedFlags): ServiceId {
  return { namespaceId: namespace, groupName: group, serviceName };
}

function addressOf(text: string, { cluster }: InstanceFlags): InstanceAddress {
  const [, ip, port] = /^\[?(.+?)\]?:(\d+)$/.exec(text) ?? [];
  if (!ip) throw new Error(`${JSON.stringify(text)} is not an instance's address, such as 10.0.0.5:8080`);
  return { ip, port: Number(port), clusterName: cluster };
}

function parseBoolean(text: string): boolean {
  if (!/^(true|false)$/i.test(text)) throw new InvalidArgumentError("Give true or false.");
  return text.toLowerCase() === "true";
}

function requireAny(settings: object): void {
  if (Object.values(settings).every((value) => value === undefined))
    throw new Error(`give at least one of ${Object.keys(settings).map(flagOf).join(", ")}`);
}

export function serviceCommand(): Command {
  const command = new Command("service").description("list and change services");
  verb(command, "list", "list the services of every group")
    .addOption(namespaceOption())
    .action(async (flags: ScopedFlags) =>
      printList(flags, await adminOf(flags).services.list(flags.namespace), {
        GROUP: ({ groupName }) => groupName,
        SERVICE: ({ name }) => name,
        INSTANCES: ({ ipCount }) => ipCount,
        HEALTHY: ({ healthyInstanceCount }) => healthyInstanceCount,
      }),
    );
  scopedVerb(command, "get <service>", "show a service's settings").action(
    async (name: string, flags: ScopedFlags) => {
      const service = await adminOf(flags).services.describe(idOf(name, flags));
      if (flags.json) return printJson(service);
      printList(flags, [service], {
        SERVICE: ({ serviceName }) => serviceName,
        KIND: ({ ephemeral }) => (ephemeral ? "ephemeral" : "persistent"),
        THRESHOLD: ({ protectThreshold }) => protectThreshold,
        METADATA: ({ metadata }) => pairs(metadata),
      });
    },
  );
  for (const [usage, method, description] of [
    ["create", "create", "create a service"],
    ["set", "update", "change a service's settings"],
  ] as const) {
    scopedVerb(command, `${usage} <service>`, description)
      .option("--protect-threshold <share>", "report all as healthy when this share or less is", parseNumber)
      .addOption(metadataOption())
      .action(async (name: string, flags: ServiceFlags) => {
        const { protectThreshold, metadata } = flags;
        if (usage === "set") requireAny({ protectThreshold, metadata });
        await adminOf(flags).services[method](idOf(name, flags), { protectThreshold, metadata });
        printDone(flags, `Service ${name} is ${method}d.`);
      });
  }
  scopedVerb(command, "delete <service>", "delete a service that has no instances").action(
    async (name: string, flags: ScopedFlags) => {
      await adminOf(flags).services.remove(idOf(name, flags));
      printDone(flags, `Service ${name} is deleted.`);
    },
  );
  return command;
}

/** The server would answer "ok" for an instance that is absent, or that its provider's connection holds. */
async function deregister(service: string, text: string, flags: InstanceFlags): Promise<void> {
  const { services } = adminOf(flags);
  const address = addressOf(text, flags);
  const listed = (await services.instances(idOf(service, flags))).find(
    ({ ip, port, clusterName }) =>
      ip === address.ip && port === address.port && clusterName === address.clusterName,
  );
  if (!listed) throw AdminError.notFound(`${service} has no instance ${text} in cluster ${flags.cluster}`);
  if (listed.ephemeral)
    throw new Error(
      `${text} is ephemeral, and its provider keeps it listed; try "instance set --enabled false"`,
    );
  await services.deregisterPersistent(idOf(service, flags), address);
  printDone(flags, `${text} is deregistered.`);
}

export function instanceCommand(): Command {
  const command = new Command("instance").description("list and change a service's instances");
  const onInstance = (name: string, description: string): Command =>
    scopedVerb(command, `${name} <service> <ip:port>`, description).option(
      "--cluster <name>",
      "the cluster",
      DEFAULT_CLUSTER,
    );

  scopedVerb(command, "list <service>", "list instances, disabled ones too").action(
    async (service: string, flags: ScopedFlags) =>
      printList(flags, await adminOf(flags).services.instances(idOf(service, flags)), {
        ADDRESS: ({ ip, port }) => (/^[^[].*:|^:/.test(ip) ? `[${ip}]:${port}` : `${ip}:${port}`),
        CLUSTER: ({ clusterName }) => clusterName,
        STATE: ({ enabled, healthy }) => `${healthy ? "healthy" : "unhealthy"}${enabled ? "" : ", disabled"}`,
        WEIGHT: ({ weight }) => weight,
        KIND: ({ ephemeral }) => (ephemeral ? "ephemeral" : "persistent"),
        METADATA: ({ metadata }) => pairs(metadata),
      }),
  );
  for (const [name, method, description, outcome] of [
    ["register", "registerPersistent", "register a persistent instance", "registered"],
    ["set", "override", "override what an instance registered", "changed"],
  ] as const) {
    onInstance(name, description)
      .option("--weight <number>", "its share of the traffic", parseNumber)
      .option("--enabled <true|false>", "false hides it from consumers", parseBoolean)
      .addOption(metadataOption())
      .action(async (service: string, text: string, flags: InstanceFlags) => {
        const { weight, enabled, metadata } = flags;
        if (name === "set") requireAny({ weight, enabled, metadata });
        await adminOf(flags).services[method](idOf(service, flags), addressOf(text, flags), {
          weight,
          enabled,
          metadata,
        });
        printDone(flags, `${text} is ${outcome}.`);
      });
  }
  onInstance("deregister", "remove a persistent instance").action(deregister);
  return command;
}
