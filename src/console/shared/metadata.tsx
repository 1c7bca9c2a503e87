import { ActionIcon, Button, Group, Input, Stack, Textarea, TextInput } from "@mantine/core";
import { IconPlus, IconX } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { MetadataChanges } from "../../client/admin/services.js";
import type { Metadata } from "../../model/instance.js";
import { common } from "./words.js";

export type Entry = [key: string, value: string];

const CHIPS_AT_FIRST = 4;

export function entriesOf(metadataJson: string): Entry[] {
  return Object.entries(JSON.parse(metadataJson) as Metadata);
}

export function metadataOf(entries: Entry[]): Metadata {
  const given = entries.filter(([key, value]) => key !== "" || value !== "");
  const metadata = Object.fromEntries(given);
  if (Object.keys(metadata).length < given.length) throw new Error(common.repeatedKey);
  return metadata;
}

/** What a user did to the metadata that they began with. */
export function changesTo(metadataJson: string, entries: Entry[]): Record<"changed" | "removed", Entry[]> {
  const before = new Map(entriesOf(metadataJson));
  const after = metadataOf(entries);
  return {
    changed: Object.entries(after).filter(([key, value]) => before.get(key) !== value),
    removed: [...before].filter(([key]) => !Object.hasOwn(after, key)),
  };
}

/** Those changes alone, so that what others did to the rest stays. */
export function patchOf(metadataJson: string, entries: Entry[]): MetadataChanges {
  const { changed, removed } = changesTo(metadataJson, entries);
  return Object.fromEntries([...changed, ...removed.map(([key]) => [key, null])]);
}

export function Chips({ entries }: { entries: Entry[] }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const hidden = entries.length - CHIPS_AT_FIRST;
  return (
    <span className="chips" data-whole={isWhole || undefined}>
      {(isWhole ? entries : entries.slice(0, CHIPS_AT_FIRST)).map(([key, value]) => (
        <span key={key} className="chip" title={`${key}=${value}`}>
          <span className="dimmed">{key}=</span>
          {value}
        </span>
      ))}
      {hidden > 0 && (
        <button type="button" className="chip" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "−" : `+${hidden}`}
        </button>
      )}
    </span>
  );
}

interface EntriesInputProps {
  label?: string;
  description?: string;
  entries: Entry[];
  onChange(entries: Entry[]): void;
}

export function EntriesInput({
  label = common.metadata,
  description,
  entries,
  onChange,
}: EntriesInputProps): ReactNode {
  return (
    <Input.Wrapper label={label} description={description} labelElement="div">
      <Stack gap={6} mt={4} align="flex-start">
        {[...entries.entries()].map(([at, [key, value]]) => (
          <Group key={at} gap={6} wrap="nowrap" w="100%" align="flex-start">
            <TextInput
              flex={2}
              size="xs"
              aria-label={`${common.key} ${at + 1}`}
              placeholder={common.key}
              value={key}
              onChange={({ target }) => onChange(entries.with(at, [target.value, value]))}
            />
            <Textarea
              flex={3}
              size="xs"
              rows={Math.min(4, value.split("\n").length)}
              aria-label={`${common.value} ${at + 1}`}
              placeholder={common.value}
              value={value}
              onChange={({ target }) => onChange(entries.with(at, [key, target.value]))}
            />
            <ActionIcon
              variant="subtle"
              color="gray"
              aria-label={`${common.remove}: ${key}`}
              onClick={() => onChange(entries.toSpliced(at, 1))}
            >
              <IconX size={14} />
            </ActionIcon>
          </Group>
        ))}
        <Button
          size="compact-xs"
          variant="subtle"
          leftSection={<IconPlus size={12} />}
          onClick={() => onChange([...entries, ["", ""]])}
        >
          {common.addEntry}
        </Button>
      </Stack>
    </Input.Wrapper>
  );
}
