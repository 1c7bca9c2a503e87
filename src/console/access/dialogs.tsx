import { Code, Group, NativeSelect, Text, TextInput, type TextInputProps } from "@mantine/core";
import type { ReactNode } from "react";
import type { Permission } from "../../model/access.js";
import { DEFAULT_NAMESPACE } from "../../model/namespace.js";
import { admin, useNamespaces } from "../shared/api.js";
import { FormDialog, useFields } from "../shared/dialogs.js";
import { useNewPassword } from "../shared/passwords.js";
import { common } from "../shared/words.js";
import { words } from "./words.js";

/** Any text may be typed, and the browser offers these. */
function Suggesting({
  list,
  suggestions,
  ...input
}: { list: string; suggestions: string[] } & TextInputProps): ReactNode {
  return (
    <div>
      <TextInput required autoComplete="off" list={list} {...input} />
      <datalist id={list}>
        {suggestions.map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    </div>
  );
}

export function NewUserDialog(): ReactNode {
  const [{ username }, bind] = useFields({ username: "" });
  const [passwordInputs, password] = useNewPassword(false);
  return (
    <FormDialog
      title={words.newUser}
      submit={common.create}
      done={common.saved}
      action={async () => admin.access.createUser(username, password())}
    >
      <TextInput label={common.username} required data-autofocus autoComplete="off" {...bind("username")} />
      {passwordInputs}
    </FormDialog>
  );
}

export function GiveRoleDialog({
  users,
  roles,
  user = "",
  role = "",
}: {
  users: string[];
  roles: string[];
  user?: string;
  role?: string;
}): ReactNode {
  const [fields, bind] = useFields({ user, role });
  return (
    <FormDialog
      title={words.giveRole}
      submit={common.save}
      done={common.saved}
      action={() => admin.access.addRole(fields.role, fields.user)}
    >
      <Suggesting
        label={words.role}
        description={words.roleHint}
        list="roles"
        suggestions={roles}
        data-autofocus={!role || undefined}
        {...bind("role")}
      />
      <Suggesting label={common.user} list="users" suggestions={users} data-autofocus {...bind("user")} />
    </FormDialog>
  );
}

export function GrantDialog({ roles }: { roles: string[] }): ReactNode {
  const namespaces = useNamespaces().data?.map(({ id }) => id) ?? [];
  const [fields, bind] = useFields({
    role: roles[0] ?? "",
    namespace: DEFAULT_NAMESPACE,
    group: "*",
    kind: "*",
    name: "*",
    action: "r",
  });
  const item = fields.kind === "*" ? "*" : `${fields.kind}/${fields.name.trim()}`;
  const resource = `${fields.namespace.trim()}:${fields.group.trim()}:${item}`;
  const grant = (): Promise<void> =>
    admin.access.addPermission({
      role: fields.role,
      resource,
      action: fields.action as Permission["action"],
    });
  const kinds = [
    { value: "*", label: words.both },
    { value: "naming", label: common.services },
    { value: "config", label: common.configs },
  ];
  return (
    <FormDialog title={words.grant} submit={common.save} done={common.saved} action={grant}>
      <Group grow>
        <NativeSelect label={words.role} data={roles} data-autofocus {...bind("role")} />
        <NativeSelect
          label={words.may}
          data={(["r", "rw", "w"] as const).map((value) => ({ value, label: words[value] }))}
          {...bind("action")}
        />
      </Group>
      <Group grow>
        <Suggesting
          label={common.namespace}
          list="namespaces"
          suggestions={namespaces}
          {...bind("namespace")}
        />
        <TextInput label={common.group} required {...bind("group")} />
      </Group>
      <Group grow>
        <NativeSelect label={words.kind} data={kinds} {...bind("kind")} />
        <TextInput label={common.name} required disabled={fields.kind === "*"} {...bind("name")} />
      </Group>
      <Text size="xs" c="dimmed">
        {words.patternHint}
      </Text>
      <div>
        {words.resource} <Code>{resource}</Code>
      </div>
    </FormDialog>
  );
}
