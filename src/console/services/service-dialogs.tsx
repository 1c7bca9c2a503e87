import { Checkbox, Group, NativeSelect, PasswordInput, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import type { ServiceId } from "../../client/admin/services.js";
import { DEFAULT_GROUP } from "../../model/service.js";
import type { CheckerEdit, ClusterEdit, ServiceSettings } from "../../model/service-settings.js";
import { admin } from "../shared/api.js";
import { FormDialog, useFields } from "../shared/dialogs.js";
import { EntriesInput, type Entry, entriesOf, metadataOf, patchOf } from "../shared/metadata.js";
import { serviceLink } from "../shared/view.js";
import { common } from "../shared/words.js";
import { words } from "./words.js";

const SHARE = { type: "number", min: 0, max: 1, step: "any", required: true };
export const PORT = { type: "number", min: 1, max: 65_535, required: true };

export function NewServiceDialog({ namespace }: { namespace: string }): ReactNode {
  const navigate = useNavigate();
  const [fields, bind] = useFields({ name: "", group: DEFAULT_GROUP, threshold: "0" });
  const [entries, setEntries] = useState<Entry[]>([]);
  const create = async (): Promise<void> => {
    const [groupName, serviceName] = [fields.group.trim(), fields.name.trim()];
    const settings = { protectThreshold: Number(fields.threshold), metadata: metadataOf(entries) };
    await admin.services.create({ namespaceId: namespace, groupName, serviceName }, settings);
    await navigate(serviceLink(namespace, groupName, serviceName));
  };
  return (
    <FormDialog title={words.newService} submit={common.create} action={create}>
      <TextInput label={common.name} required data-autofocus {...bind("name")} />
      <TextInput label={common.group} required {...bind("group")} />
      <TextInput
        label={words.threshold}
        description={words.thresholdHint}
        {...SHARE}
        {...bind("threshold")}
      />
      <EntriesInput entries={entries} onChange={setEntries} />
    </FormDialog>
  );
}

export function EditServiceDialog({ id, settings }: { id: ServiceId; settings: ServiceSettings }): ReactNode {
  const [{ threshold }, bind] = useFields({ threshold: String(settings.protectThreshold) });
  const [entries, setEntries] = useState<Entry[]>();
  // What was not touched is not sent, so that somebody else's change to it stays.
  const save = async (): Promise<void> =>
    admin.services.edit(id, {
      protectThreshold: Number(threshold) === settings.protectThreshold ? undefined : Number(threshold),
      metadata: entries && patchOf(settings.metadataJson, entries),
    });
  return (
    <FormDialog title={words.editService} submit={common.save} done={common.saved} action={save}>
      <TextInput
        label={words.threshold}
        description={words.thresholdHint}
        data-autofocus
        {...SHARE}
        {...bind("threshold")}
      />
      <EntriesInput entries={entries ?? entriesOf(settings.metadataJson)} onChange={setEntries} />
    </FormDialog>
  );
}

export function ClusterDialog({ id, cluster }: { id: ServiceId; cluster: ClusterEdit }): ReactNode {
  const given = {
    path: "",
    headers: "",
    expectedResponseCode: 200,
    user: "",
    cmd: "select 1",
    ...cluster.checker,
  };
  const atFirst = {
    type: given.type,
    port: String(cluster.checkPort),
    path: given.path,
    headers: given.headers,
    status: String(given.expectedResponseCode),
    user: given.user,
    pwd: "",
    cmd: given.cmd,
  };
  const [fields, bind] = useFields(atFirst);
  const [useInstancePort, setUseInstancePort] = useState(cluster.useInstancePort);
  const [entries, setEntries] = useState(entriesOf(cluster.metadataJson));
  const { path, headers, user, pwd, cmd } = fields;
  const type = fields.type as CheckerEdit["type"];
  const checkerOf = (): CheckerEdit => {
    if (type === "HTTP") return { type, path, headers, expectedResponseCode: Number(fields.status) };
    return type === "MYSQL" ? { type, user, pwd: pwd || undefined, cmd } : { type };
  };
  const save = async (): Promise<void> => {
    const isCheckEdited =
      JSON.stringify(fields) !== JSON.stringify(atFirst) || useInstancePort !== cluster.useInstancePort;
    await admin.services.editCluster(id, cluster.name, {
      check: isCheckEdited
        ? { checker: checkerOf(), checkPort: Number(fields.port), useInstancePort }
        : undefined,
      metadata: patchOf(cluster.metadataJson, entries),
    });
  };
  return (
    <FormDialog
      title={`${words.editCluster}: ${cluster.name}`}
      submit={common.save}
      done={common.saved}
      action={save}
    >
      <NativeSelect
        label={words.check}
        data={["TCP", "HTTP", "MYSQL", { value: "NONE", label: words.noCheck }]}
        data-autofocus
        {...bind("type")}
      />
      {type === "HTTP" && (
        <>
          <Group grow>
            <TextInput label={words.path} placeholder="/health" {...bind("path")} />
            <TextInput
              label={words.expectedStatus}
              type="number"
              min={200}
              max={599}
              required
              {...bind("status")}
            />
          </Group>
          <TextInput label={words.headers} placeholder="name:value|name:value" {...bind("headers")} />
        </>
      )}
      {type === "MYSQL" && (
        <>
          <TextInput label={common.username} required autoComplete="off" {...bind("user")} />
          <PasswordInput
            label={common.password}
            description={given.type === "MYSQL" && words.passwordHint}
            autoComplete="new-password"
            {...bind("pwd")}
          />
          <TextInput label={words.statement} required {...bind("cmd")} />
        </>
      )}
      {type !== "NONE" && (
        <Checkbox
          label={words.ownPort}
          checked={useInstancePort}
          onChange={({ target }) => setUseInstancePort(target.checked)}
        />
      )}
      {type !== "NONE" && !useInstancePort && (
        <TextInput label={words.checkPort} {...PORT} {...bind("port")} />
      )}
      <EntriesInput entries={entries} onChange={setEntries} />
    </FormDialog>
  );
}
