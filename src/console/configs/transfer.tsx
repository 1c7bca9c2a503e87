import { Button, Group, Input, Radio, ScrollArea, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { ConfigSummary, TransferPolicy, TransferReport } from "../../client/admin/configs.js";
import { admin, useNamespaces } from "../shared/api.js";
import { closeDialog, Dialog, FormDialog, openDialog } from "../shared/dialogs.js";
import { formatTime } from "../shared/format.js";
import { NamespaceSelect } from "../shared/namespace-select.js";
import { Warning } from "../shared/page.js";
import { useSession } from "../shared/session.js";
import { common } from "../shared/words.js";
import { words } from "./words.js";

const POLICIES: TransferPolicy[] = ["skip", "abort", "overwrite"];
const MOST_NAMES = 200;

export async function exportConfigs(namespace: string, ids: number[]): Promise<void> {
  const href = URL.createObjectURL(await admin.configs.exportArchive(namespace, ids));
  const download = `configs-${namespace}-${formatTime(Date.now()).replace(/\D/g, "")}.zip`;
  Object.assign(document.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
}

export function Names({ title, names }: { title?: string; names: string[] | undefined }): ReactNode {
  if (!names?.length) return null;
  const rest = names.length > MOST_NAMES ? [words.andMore(names.length - MOST_NAMES)] : [];
  return (
    <div>
      {title && (
        <Text size="sm" fw={600} mb={4}>
          {title} ({names.length})
        </Text>
      )}
      <pre className="panel mono names">{[...names.slice(0, MOST_NAMES), ...rest].join("\n")}</pre>
    </div>
  );
}

function showReport({ succCount, skipData, failData, unrecognizedData }: TransferReport): void {
  openDialog(
    <Dialog title={words.written(succCount)} size="lg">
      <Stack gap="sm">
        <Names
          title={words.refused}
          names={failData?.map(({ group, dataId, reason }) => `${group} / ${dataId}: ${reason}`)}
        />
        <Names title={words.skipped} names={skipData?.map(({ group, dataId }) => `${group} / ${dataId}`)} />
        <Names
          title={words.unrecognized}
          names={unrecognizedData?.map(({ itemName, reason }) => `${itemName}: ${reason}`)}
        />
        <Button data-autofocus ml="auto" onClick={closeDialog}>
          {common.close}
        </Button>
      </Stack>
    </Dialog>,
  );
}

function usePolicy(): [TransferPolicy, ReactNode] {
  const [policy, setPolicy] = useState<TransferPolicy>("skip");
  const input = (
    <Radio.Group
      label={words.policy}
      value={policy}
      onChange={(chosen) => setPolicy(chosen as TransferPolicy)}
    >
      <Stack gap={8} mt={6}>
        {POLICIES.map((one) => (
          <Radio key={one} value={one} label={words[one]} />
        ))}
        {policy === "overwrite" && <Warning>{words.overwriteHint}</Warning>}
      </Stack>
    </Radio.Group>
  );
  return [policy, input];
}

export function ImportDialog({ namespace }: { namespace: string }): ReactNode {
  const [file, setFile] = useState<File>();
  const [policy, policyInput] = usePolicy();
  const upload = async (): Promise<void> =>
    showReport(await admin.configs.importArchive(namespace, file as File, policy));
  return (
    <FormDialog
      title={words.importInto(namespace)}
      submit={words.import}
      danger={policy === "overwrite"}
      action={upload}
    >
      <Input.Wrapper label={words.archive} id="archive">
        <input
          id="archive"
          className="panel file"
          type="file"
          accept=".zip"
          required
          data-autofocus
          onChange={({ target }) => setFile(target.files?.[0])}
        />
      </Input.Wrapper>
      {policyInput}
    </FormDialog>
  );
}

export function CloneDialog({
  configs,
  namespace,
}: {
  configs: ConfigSummary[];
  namespace: string;
}): ReactNode {
  const { mayCreate } = useSession();
  const others = useNamespaces().data?.map(({ id }) => id) ?? [];
  const [target, setTarget] = useState(
    [namespace, ...others].find((id) => mayCreate("config", id)) ?? namespace,
  );
  const [policy, policyInput] = usePolicy();
  const [copies, setCopies] = useState(
    configs.map(({ id, groupName, dataId }) => ({
      configId: id,
      targetGroupName: groupName,
      targetDataId: dataId,
    })),
  );
  const clone = async (): Promise<void> => showReport(await admin.configs.clone(copies, target, policy));
  return (
    <FormDialog
      title={words.clone}
      size="lg"
      submit={words.clone}
      danger={policy === "overwrite"}
      action={clone}
    >
      <NamespaceSelect
        label={words.target}
        value={target}
        only={(id) => mayCreate("config", id)}
        onChange={setTarget}
      />
      <Input.Wrapper label={`${words.dataId} / ${common.group}`} labelElement="div">
        <ScrollArea.Autosize mah="32dvh" type="auto" offsetScrollbars="present">
          {copies.map((copy, at) => (
            <Group key={copy.configId} gap={6} mt={4} grow>
              {(["targetDataId", "targetGroupName"] as const).map((field) => (
                <TextInput
                  key={field}
                  size="xs"
                  required
                  aria-label={`${field === "targetDataId" ? words.dataId : common.group} ${at + 1}`}
                  value={copy[field]}
                  onChange={({ target: { value } }) =>
                    setCopies(copies.with(at, { ...copy, [field]: value }))
                  }
                />
              ))}
            </Group>
          ))}
        </ScrollArea.Autosize>
      </Input.Wrapper>
      {policyInput}
    </FormDialog>
  );
}
