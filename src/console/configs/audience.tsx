import { Group, SegmentedControl, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { GrayRule } from "../../model/config.js";
import { useFields } from "../shared/dialogs.js";
import { EntriesInput, type Entry } from "../shared/metadata.js";
import { common } from "../shared/words.js";
import { words } from "./words.js";

const KINDS = ["everyone", "ips", "tag", "labels"] as const;

/** Whom a publish is for, and the inputs that choose it. A gray version that is edited keeps its kind and name. */
export function useAudience(edited: GrayRule | undefined): [rule: GrayRule | undefined, inputs: ReactNode] {
  const [kind, setKind] = useState<string>(edited?.kind ?? "everyone");
  const given = { ips: [] as string[], tag: "", name: "", labels: [["", ""]] as Entry[], ...edited };
  const [{ ips, tag, name }, bind] = useFields({
    ips: given.ips.join(", "),
    tag: given.tag,
    name: given.name,
  });
  const [labels, setLabels] = useState(given.labels);
  const rules: Record<string, GrayRule> = {
    ips: { kind: "ips", ips: ips.split(/[\s,，]+/).filter(Boolean) },
    tag: { kind: "tag", tag: tag.trim() },
    labels: { kind: "labels", name: name.trim(), labels: labels.filter(([key]) => key !== "") },
  };
  const inputs = (
    <Stack gap="xs" maw={560}>
      {!edited && (
        <Group gap="sm">
          <Text size="sm" fw={600}>
            {words.audience}
          </Text>
          <SegmentedControl
            size="xs"
            aria-label={words.audience}
            value={kind}
            data={KINDS.map((value) => ({ value, label: words[value] }))}
            onChange={setKind}
          />
        </Group>
      )}
      {kind === "ips" && (
        <TextInput label={words.ips} description={words.ipsHint} required {...bind("ips")} />
      )}
      {kind === "tag" && (
        <TextInput
          label={words.tag}
          description={words.tagHint}
          required
          readOnly={!!edited}
          {...bind("tag")}
        />
      )}
      {kind === "labels" && (
        <>
          <TextInput label={common.name} required readOnly={!!edited} {...bind("name")} />
          <EntriesInput
            label={words.labels}
            description={words.labelsHint}
            entries={labels}
            onChange={setLabels}
          />
        </>
      )}
    </Stack>
  );
  return [rules[kind], inputs];
}
