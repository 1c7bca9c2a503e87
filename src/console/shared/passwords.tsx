import { PasswordInput, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { admin, token } from "./api.js";
import { FormDialog, useFields } from "./dialogs.js";
import { useSession } from "./session.js";
import { common } from "./words.js";

export async function logIn(username: string, password: string): Promise<void> {
  token.set((await admin.access.logIn(username, password)).accessToken);
}

/** For a node that asks for no login, but whose users and roles need one. */
export function LoginDialog(): ReactNode {
  const [{ username, password }, bind] = useFields({ username: "", password: "" });
  return (
    <FormDialog title={common.logIn} submit={common.logIn} size="sm" action={() => logIn(username, password)}>
      <TextInput
        label={common.username}
        required
        data-autofocus
        autoComplete="username"
        {...bind("username")}
      />
      <PasswordInput label={common.password} required autoComplete="current-password" {...bind("password")} />
    </FormDialog>
  );
}

/** The two inputs for a new password, and what reads it. That throws if they differ. */
export function useNewPassword(isFirst: boolean): [inputs: ReactNode, read: () => string] {
  const [{ password, repeated }, bind] = useFields({ password: "", repeated: "" });
  const inputs = (
    <>
      <PasswordInput
        label={common.newPassword}
        required
        data-autofocus={isFirst || undefined}
        autoComplete="new-password"
        {...bind("password")}
      />
      <PasswordInput
        label={common.repeatPassword}
        required
        autoComplete="new-password"
        {...bind("repeated")}
      />
    </>
  );
  const read = (): string => {
    if (password !== repeated) throw new Error(common.passwordsDiffer);
    return password;
  };
  return [inputs, read];
}

export function PasswordDialog({ username }: { username: string }): ReactNode {
  const { identity } = useSession();
  const [inputs, read] = useNewPassword(true);
  const change = async (): Promise<void> => {
    await admin.access.setPassword(username, read());
    if (username === identity?.username) await logIn(username, read());
  };
  return (
    <FormDialog
      title={common.changePassword}
      submit={common.changePassword}
      done={common.saved}
      action={change}
    >
      {common.passwordEnds(username)}
      {inputs}
    </FormDialog>
  );
}
