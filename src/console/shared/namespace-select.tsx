import { Select, type SelectProps } from "@mantine/core";
import { IconFolder } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useNamespaces } from "./api.js";
import { common } from "./words.js";

const MOST_CHOICES = 200;

type NamespaceSelectProps = Pick<SelectProps, "label" | "w"> & {
  value: string;
  only?(namespace: string): boolean;
  onChange(namespace: string): void;
};

export function NamespaceSelect({ value, only, onChange, ...select }: NamespaceSelectProps): ReactNode {
  const known = useNamespaces().data?.filter(({ id }) => only?.(id) ?? true) ?? [];
  // A URL may name one that holds nothing yet.
  const choices = known.some(({ id }) => id === value) ? known : [...known, { id: value, name: value }];
  return (
    <Select
      {...select}
      searchable
      selectFirstOptionOnChange
      allowDeselect={false}
      limit={MOST_CHOICES}
      aria-label={select.label ? undefined : common.namespace}
      leftSection={<IconFolder size={16} />}
      nothingFoundMessage={common.noMatches}
      value={value}
      data={choices.map(({ id, name }) => ({ value: id, label: name === id ? id : `${name} (${id})` }))}
      onFocus={({ target }) => target.select()}
      onChange={(chosen) => chosen && onChange(chosen)}
    />
  );
}
