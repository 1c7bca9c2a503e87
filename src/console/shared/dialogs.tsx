import { Button, Group, Modal, Stack } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { type ChangeEvent, type ReactNode, useState } from "react";
import { AdminError } from "../../client/admin/index.js";
import { queryClient } from "./api.js";
import { Warning } from "./page.js";
import { useSession } from "./session.js";
import { Store } from "./store.js";
import { common } from "./words.js";

/** It is held apart from the pages, so that a live update which takes its row away leaves it open. */
export const shownDialog = new Store<ReactNode>(null);
let opener: Element | null = null;

export function openDialog(dialog: ReactNode): void {
  if (!shownDialog.value) opener = document.activeElement;
  shownDialog.set(dialog);
}

export function closeDialog(): void {
  if (!shownDialog.value) return;
  shownDialog.set(null);
  requestAnimationFrame(() => {
    const target = opener?.isConnected ? opener : document.querySelector("main");
    if (document.activeElement === document.body)
      (target as HTMLElement | null)?.focus({ preventScroll: true });
  });
}

export function announce(message: string): void {
  notifications.show({
    message,
    color: "teal",
    role: "status",
    closeButtonProps: { "aria-label": common.close },
  });
}

export function Failure({ error }: { error: Error | null }): ReactNode {
  if (!error) return null;
  return (
    <Warning color="red" title={common.failed}>
      {error instanceof AdminError && error.isUnanswered ? common.unanswered : error.message}
    </Warning>
  );
}

/** Whatever comes of a change, every view asks again, as even one that failed may have been made. */
export function useChange<Input = void>(
  change: (input: Input) => Promise<unknown>,
): UseMutationResult<unknown, Error, Input> {
  return useMutation({ mutationFn: change, onSettled: () => void queryClient.invalidateQueries() });
}

interface DialogProps {
  title: string;
  size?: string;
  /** While a change is under way, its outcome needs somewhere to be shown. */
  busy?: boolean;
  children: ReactNode;
}

export function Dialog({ title, size, busy, children }: DialogProps): ReactNode {
  const { hasEnded } = useSession();
  return (
    <Modal
      opened
      title={title}
      size={size ?? "30rem"}
      onClose={() => busy || closeDialog()}
      closeButtonProps={{ "aria-label": common.close }}
      // A stray click must not cost what was typed.
      closeOnClickOutside={false}
      closeOnEscape={!hasEnded}
      trapFocus={!hasEnded}
      returnFocus={false}
    >
      {children}
    </Modal>
  );
}

interface FormDialogProps extends DialogProps {
  submit: string;
  danger?: boolean;
  /** There is nothing to fill in, so the focus starts on the button that does no harm. */
  asks?: boolean;
  /** Said once it has worked. */
  done?: string;
  /** The dialog closes when this resolves, unless it has opened another. It stays as it is if this rejects. */
  action(): Promise<unknown>;
}

export function FormDialog({
  submit,
  danger,
  asks,
  done,
  action,
  children,
  ...dialog
}: FormDialogProps): ReactNode {
  const change = useChange(async () => {
    const self = shownDialog.value;
    await action();
    if (done) announce(done);
    if (shownDialog.value === self) closeDialog();
  });
  return (
    <Dialog {...dialog} busy={change.isPending}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!change.isPending) change.mutate();
        }}
      >
        <Stack gap="sm" fz="sm">
          {children}
          <Failure error={change.error} />
          <Group justify="flex-end" gap="xs" mt="xs">
            <Button variant="default" data-autofocus={asks} disabled={change.isPending} onClick={closeDialog}>
              {common.cancel}
            </Button>
            <Button type="submit" color={danger ? "red.8" : undefined} loading={change.isPending}>
              {submit}
            </Button>
          </Group>
        </Stack>
      </form>
    </Dialog>
  );
}

export function confirm(question: FormDialogProps): void {
  openDialog(<FormDialog asks danger {...question} />);
}

type Changed = ChangeEvent<HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement>;

/** The texts of a form, and what binds an input to one of them. */
export function useFields<Name extends string>(
  initial: Record<Name, string>,
): [Record<Name, string>, (name: Name) => { value: string; onChange(event: Changed): void }] {
  const [values, setValues] = useState(initial);
  return [
    values,
    (name) => ({
      value: values[name],
      onChange: ({ target: { value } }) => setValues((before) => ({ ...before, [name]: value })),
    }),
  ];
}
