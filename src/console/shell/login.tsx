import { Button, Center, Group, Modal, PasswordInput, Stack, Text, TextInput, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { isDenied, token } from "../shared/api.js";
import { Failure, useFields } from "../shared/dialogs.js";
import { draftCount, resetDrafts } from "../shared/drafts.js";
import { Warning } from "../shared/page.js";
import { logIn } from "../shared/passwords.js";
import { common } from "../shared/words.js";
import logo from "./logo.svg";
import { Preferences } from "./preferences.js";
import { words } from "./words.js";

export function logOut(): void {
  resetDrafts("");
  token.set("");
}

/** `as` fixes the user. */
function LoginForm({ as }: { as?: string }): ReactNode {
  const [{ username, password }, bind] = useFields({ username: as ?? "", password: "" });
  const { mutate, error, isPending } = useMutation({ mutationFn: () => logIn(username, password) });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        mutate();
      }}
    >
      <Stack gap="sm">
        <TextInput
          label={common.username}
          required
          withAsterisk={false}
          autoFocus={!as}
          readOnly={!!as}
          autoComplete="username"
          {...bind("username")}
        />
        <PasswordInput
          label={common.password}
          required
          withAsterisk={false}
          data-autofocus
          autoComplete="current-password"
          {...bind("password")}
        />
        {isDenied(error) ? <Warning color="red">{words.wrongPassword}</Warning> : <Failure error={error} />}
        <Button type="submit" mt="xs" loading={isPending}>
          {common.logIn}
        </Button>
      </Stack>
    </form>
  );
}

/** What is shown before there is a session. */
export function Porch({ children }: { children: ReactNode }): ReactNode {
  return (
    <Center component="main" mih="100dvh" p="md">
      <Group pos="absolute" top={10} right={16} gap={4}>
        <Preferences />
      </Group>
      <Stack w={380} pb={60}>
        <Stack align="center" gap={4}>
          <img src={logo} alt="" width={48} height={48} />
          <Title order={1}>Muster</Title>
          <Text c="dimmed" size="sm">
            {words.tagline}
          </Text>
        </Stack>
        {children}
      </Stack>
    </Center>
  );
}

export function LoginPage(): ReactNode {
  useDocumentTitle(`${common.logIn} · Muster`);
  return (
    <Porch>
      <Stack className="panel" p="lg">
        <LoginForm />
      </Stack>
      <Text c="dimmed" size="xs" ta="center">
        {words.firstLogin}
      </Text>
    </Porch>
  );
}

/** Over the page and any dialog, which stay as they are. */
export function LoginAgain({ username }: { username: string }): ReactNode {
  return (
    <Modal
      opened
      title={words.ended}
      size="sm"
      zIndex={250}
      withCloseButton={false}
      onClose={() => undefined}
    >
      <Stack gap="sm">
        <Text size="sm">{words.endedHint}</Text>
        <LoginForm as={username} />
        <Button variant="subtle" color="gray" onClick={logOut}>
          {words.logOut}
        </Button>
        {draftCount() > 0 && (
          <Text size="xs" c="dimmed" ta="center">
            {words.logOutAsk(draftCount())}
          </Text>
        )}
      </Stack>
    </Modal>
  );
}
