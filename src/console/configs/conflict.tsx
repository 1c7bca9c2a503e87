import { Button, Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Diff } from "../editor/diff.js";
import { toEditor } from "../editor/endings.js";
import { merge } from "../editor/merge.js";
import { closeDialog, Dialog, openDialog } from "../shared/dialogs.js";
import { type Draft, type Published, setDraft } from "../shared/drafts.js";
import { words } from "./words.js";

export const WIDE = "72rem";

/** Offers the ways on for a draft that somebody else's publish has overtaken. None of them publishes. */
export function showConflict(draft: Draft, theirs: Published): void {
  const began = draft.base?.content ?? "";
  const { text, conflicts } = merge(toEditor(began), draft.text, toEditor(theirs.content));
  const choice = (label: string, kept: string | undefined, look: object): ReactNode => {
    const choose = (): void => {
      setDraft(draft.link, kept === undefined ? undefined : { ...draft, base: theirs, text: kept });
      closeDialog();
    };
    return (
      <Button {...look} onClick={choose}>
        {label}
      </Button>
    );
  };
  openDialog(
    <Dialog title={words.changedSince} size={WIDE}>
      <Stack gap="sm" fz="sm">
        {conflicts > 0 ? words.overlapping(conflicts) : words.mergeable}
        <Diff
          type={theirs.fields.type ?? ""}
          before={began}
          after={theirs.content}
          titles={[words.began, words.current]}
        />
        <Group gap="xs" mt="xs">
          <Text size="sm" c="dimmed" mr="auto">
            {words.notYet}
          </Text>
          {choice(words.takeTheirs, undefined, { variant: "subtle", color: "red" })}
          {choice(words.keepMine, draft.text, { variant: "default" })}
          {choice(words.merge, text, { "data-autofocus": true })}
        </Group>
      </Stack>
    </Dialog>,
  );
}
