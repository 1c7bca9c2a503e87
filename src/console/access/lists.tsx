import { Anchor, Badge, Button, CloseButton, Group } from "@mantine/core";
import {
  IconKey,
  IconPlus,
  IconShieldCheck,
  IconShieldPlus,
  IconTrash,
  IconUserPlus,
} from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { ADMIN_ROLE, type Permission } from "../../model/access.js";
import { admin, useLive } from "../shared/api.js";
import { confirm, openDialog } from "../shared/dialogs.js";
import { formatCount, formatTime } from "../shared/format.js";
import { Empty, Loaded, NoMatches } from "../shared/page.js";
import { PasswordDialog } from "../shared/passwords.js";
import { PagedRows, pageIn, RowAction, TextFilter } from "../shared/table.js";
import { linkTo, useView } from "../shared/view.js";
import { common } from "../shared/words.js";
import { GiveRoleDialog, GrantDialog, NewUserDialog } from "./dialogs.js";
import { words } from "./words.js";

/** A role may have thousands of users. The other tab lists the rest, in pages. */
const BINDINGS_SHOWN = 10;

type Held = { role: string; username: string };

export interface Accounts {
  users: string[];
  /** Without the administrators' role, which cannot be given or changed. */
  roles: string[];
  byUser: Map<string, Held[]>;
  byRole: Map<string, Held[]>;
  granted: Map<string, Permission[]>;
  permissions: Permission[];
}

function Toolbar({ label, dialog }: { label?: string; dialog?: ReactNode }): ReactNode {
  return (
    <Group justify="space-between">
      <TextFilter main parameter="q" label={words.search} />
      {dialog && (
        <Button leftSection={<IconPlus size={16} />} onClick={() => openDialog(dialog)}>
          {label}
        </Button>
      )}
    </Group>
  );
}

function Deletion({
  of,
  consequence,
  action,
}: {
  of: string;
  consequence: string;
  action(): Promise<void>;
}): ReactNode {
  const ask = (): void =>
    confirm({
      title: `${common.delete}: ${of}`,
      submit: common.delete,
      done: common.deleted,
      children: consequence,
      action,
    });
  return <RowAction danger icon={IconTrash} label={common.delete} of={of} onClick={ask} />;
}

/** That a user has a role, shown from either side. */
function Binding({ role, user, label }: { role: string; user: string; label: string }): ReactNode {
  const ask = (): void =>
    confirm({
      title: words.takeRole,
      submit: words.takeRole,
      children: words.takeRoleAsk(role, user),
      action: () => admin.access.removeRole(role, user),
    });
  if (role === ADMIN_ROLE)
    return (
      <Badge size="lg" fz="xs">
        {label}
      </Badge>
    );
  return (
    <Badge
      size="lg"
      fz="xs"
      color="gray"
      pr={2}
      rightSection={
        <CloseButton size="xs" aria-label={`${words.takeRole}: ${user}, ${role}`} onClick={ask} />
      }
    >
      {label}
    </Badge>
  );
}

/** Those that the search has found come first. */
function Bindings({
  of,
  all = [],
  side,
}: {
  of: string;
  all: Held[] | undefined;
  side: keyof Held;
}): ReactNode {
  const view = useView();
  const wanted = view.get("q").toLowerCase();
  const isFound = (held: Held): number => Number(held[side].toLowerCase().includes(wanted));
  const shown = all.toSorted((a, b) => isFound(b) - isFound(a)).slice(0, BINDINGS_SHOWN);
  const rest = linkTo("/access", { ns: view.namespace, tab: side === "role" ? "roles" : "users", q: of });
  return (
    <Group gap={4}>
      {shown.map((held) => (
        <Binding key={held[side]} role={held.role} user={held.username} label={held[side]} />
      ))}
      {all.length > shown.length && (
        <Anchor component={Link} size="sm" to={rest}>
          +{formatCount(all.length - shown.length)}
        </Anchor>
      )}
    </Group>
  );
}

export function Users({ users, roles, byUser }: Accounts): ReactNode {
  const held = (user: string): string[] => byUser.get(user)?.map(({ role }) => role) ?? [];
  const actions = (user: string): ReactNode => (
    <>
      <RowAction
        icon={IconShieldPlus}
        label={words.giveRole}
        of={user}
        onClick={() => openDialog(<GiveRoleDialog users={users} roles={roles} user={user} />)}
      />
      <RowAction
        icon={IconKey}
        label={common.changePassword}
        of={user}
        onClick={() => openDialog(<PasswordDialog username={user} />)}
      />
      {!held(user).includes(ADMIN_ROLE) && (
        <Deletion of={user} consequence={words.deleteUserAsk} action={() => admin.access.deleteUser(user)} />
      )}
    </>
  );
  return (
    <>
      <Toolbar label={words.newUser} dialog={<NewUserDialog />} />
      <PagedRows
        page={pageIn(useView(), users, (user) => [user, ...held(user)])}
        empty={<NoMatches />}
        keyOf={(user) => user}
        columns={[
          { title: common.user, width: "25%", cell: (user) => user },
          {
            title: words.roles,
            cell: (user) => <Bindings of={user} all={byUser.get(user)} side="role" />,
          },
          { title: common.actions, right: true, cell: actions },
        ]}
      />
    </>
  );
}

export function Roles({ users, roles, byRole, granted }: Accounts): ReactNode {
  const view = useView();
  const holders = (role: string): string[] => byRole.get(role)?.map(({ username }) => username) ?? [];
  const grantCount = (role: string): ReactNode =>
    role === ADMIN_ROLE ? (
      words.everything
    ) : (
      <Anchor
        component={Link}
        size="sm"
        to={linkTo("/access", { ns: view.namespace, tab: "permissions", q: role })}
      >
        {formatCount(granted.get(role)?.length ?? 0)}
      </Anchor>
    );
  const actions = (role: string): ReactNode =>
    role !== ADMIN_ROLE && (
      <>
        <RowAction
          icon={IconUserPlus}
          label={words.giveRole}
          of={role}
          onClick={() => openDialog(<GiveRoleDialog users={users} roles={roles} role={role} />)}
        />
        <Deletion of={role} consequence={words.deleteRoleAsk} action={() => admin.access.removeRole(role)} />
      </>
    );
  return (
    <>
      <Toolbar label={words.newRole} dialog={<GiveRoleDialog users={users} roles={roles} />} />
      <PagedRows
        page={pageIn(view, [ADMIN_ROLE, ...roles], (role) => [role, ...holders(role)])}
        empty={<NoMatches />}
        keyOf={(role) => role}
        columns={[
          { title: words.role, width: "25%", cell: (role) => role },
          {
            title: words.users,
            cell: (role) => <Bindings of={role} all={byRole.get(role)} side="username" />,
          },
          { title: words.permissions, right: true, cell: grantCount },
          { title: common.actions, width: 120, right: true, cell: actions },
        ]}
      />
    </>
  );
}

export function Permissions({ roles, permissions }: Accounts): ReactNode {
  const deletion = (permission: Permission): ReactNode => (
    <Deletion
      of={`${permission.role}, ${permission.resource}`}
      consequence={words.revokeAsk}
      action={() => admin.access.removePermission(permission)}
    />
  );
  return (
    <>
      <Toolbar label={words.grant} dialog={roles.length > 0 && <GrantDialog roles={roles} />} />
      <PagedRows
        page={pageIn(useView(), permissions, ({ role, resource }) => [role, resource])}
        empty={
          permissions.length > 0 ? (
            <NoMatches />
          ) : (
            <Empty icon={IconShieldCheck} title={words.noPermissions} hint={words.noPermissionsHint} />
          )
        }
        keyOf={(permission) => JSON.stringify(permission)}
        columns={[
          { title: words.role, width: "25%", cell: ({ role }) => role },
          { title: words.resource, cell: ({ resource }) => <span className="mono">{resource}</span> },
          {
            title: words.may,
            cell: ({ action }) => <Badge color={action === "r" ? "gray" : "orange"}>{words[action]}</Badge>,
          },
          { title: common.actions, right: true, cell: deletion },
        ]}
      />
    </>
  );
}

export function Refusals(): ReactNode {
  const view = useView();
  return (
    <Loaded query={useLive(["refusals"], () => admin.access.refusals())}>
      {(all) => (
        <>
          <Toolbar />
          <PagedRows
            page={pageIn(view, all, ({ ip, user, app }) => [ip, user, app])}
            empty={
              all.length > 0 ? (
                <NoMatches />
              ) : (
                <Empty icon={IconShieldCheck} title={words.noRefusals} hint={words.noRefusalsHint} />
              )
            }
            keyOf={(_refusal, at) => at}
            columns={[
              {
                title: common.time,
                width: 180,
                cell: ({ lastAtMs }) => <span className="dimmed nowrap">{formatTime(lastAtMs)}</span>,
              },
              { title: common.address, cell: ({ ip }) => <span className="mono nowrap">{ip}</span> },
              { title: common.user, cell: ({ user }) => user || "—" },
              { title: common.application, cell: ({ app }) => app || "—" },
              { title: words.reason, cell: ({ operation, reason }) => `${operation}: ${reason}` },
              { title: words.times, right: true, cell: ({ count }) => formatCount(count) },
            ]}
          />
        </>
      )}
    </Loaded>
  );
}
