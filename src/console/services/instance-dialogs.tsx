import { Group, NativeSelect, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { ServiceId } from "../../client/admin/services.js";
import { DEFAULT_CLUSTER, type Host } from "../../model/instance.js";
import { admin, unlessAbsent } from "../shared/api.js";
import { FormDialog, useFields } from "../shared/dialogs.js";
import { formatAddress } from "../shared/format.js";
import { changesTo, EntriesInput, type Entry, entriesOf, metadataOf } from "../shared/metadata.js";
import { common } from "../shared/words.js";
import { PORT } from "./service-dialogs.js";
import { words } from "./words.js";

const WEIGHT = { type: "number", min: 0, max: 10_000, step: "any", required: true };

export function addressOf({ ip, port, cluster }: Host): { ip: string; port: number; clusterName: string } {
  return { ip, port, clusterName: cluster };
}

export function NewInstanceDialog({ id }: { id: ServiceId }): ReactNode {
  const [{ ip, port, cluster, weight }, bind] = useFields({
    ip: "",
    port: "",
    cluster: DEFAULT_CLUSTER,
    weight: "1",
  });
  const [entries, setEntries] = useState<Entry[]>([]);
  const register = async (): Promise<void> => {
    const address = { ip: ip.trim(), port: Number(port), clusterName: cluster.trim() };
    // Registering it again would replace its weight and metadata.
    const listed = (await unlessAbsent(admin.services.instances(id))) ?? [];
    if (listed.some((one) => one.ip === address.ip && one.port === address.port))
      throw new Error(words.instanceExists);
    await admin.services.registerPersistent(id, address, {
      weight: Number(weight),
      metadata: metadataOf(entries),
    });
  };
  return (
    <FormDialog title={words.addInstance} submit={common.create} done={common.saved} action={register}>
      <Group grow>
        <TextInput label={words.ip} required data-autofocus {...bind("ip")} />
        <TextInput label={words.port} {...PORT} {...bind("port")} />
      </Group>
      <Group grow>
        <TextInput label={words.cluster} required {...bind("cluster")} />
        <TextInput label={words.weight} {...WEIGHT} {...bind("weight")} />
      </Group>
      <EntriesInput entries={entries} onChange={setEntries} />
    </FormDialog>
  );
}

interface EditInstanceProps {
  id: ServiceId;
  host: Host;
  /** No check decides its health. */
  isUnchecked: boolean;
}

export function EditInstanceDialog({ id, host, isUnchecked }: EditInstanceProps): ReactNode {
  const [fields, bind] = useFields({ weight: String(host.weight), healthy: String(host.healthy) });
  const [entries, setEntries] = useState(entriesOf(host.metadataJson));
  // Only what was changed becomes an override. The rest must go on following the provider.
  const save = async (): Promise<void> => {
    const address = addressOf(host);
    const { changed, removed } = changesTo(host.metadataJson, entries);
    const weight = Number(fields.weight);
    if (weight !== host.weight) await admin.services.override(id, address, { weight });
    if (changed.length > 0)
      await admin.services.editMetadata(id, address, "merge", Object.fromEntries(changed));
    if (removed.length > 0)
      await admin.services.editMetadata(id, address, "remove", Object.fromEntries(removed));
    if (fields.healthy !== String(host.healthy)) await admin.services.setHealth(id, address, !host.healthy);
  };
  const healths = [
    { value: "true", label: words.healthy },
    { value: "false", label: words.unhealthy },
  ];
  return (
    <FormDialog
      title={`${words.editInstance}: ${formatAddress(host)}`}
      size="34rem"
      submit={common.save}
      done={common.saved}
      action={save}
    >
      <TextInput
        label={words.weight}
        description={words.weightHint}
        data-autofocus
        {...WEIGHT}
        {...bind("weight")}
      />
      {isUnchecked && <NativeSelect label={words.health} data={healths} {...bind("healthy")} />}
      <EntriesInput description={words.overrideHint} entries={entries} onChange={setEntries} />
    </FormDialog>
  );
}
