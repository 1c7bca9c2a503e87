import { Button } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { ADMIN_ROLE } from "../../model/access.js";
import { admin, SLOW_MS, useLive } from "../shared/api.js";
import { openDialog } from "../shared/dialogs.js";
import { Empty, Loaded, Page, PageTabs } from "../shared/page.js";
import { LoginDialog } from "../shared/passwords.js";
import { useSession } from "../shared/session.js";
import { common } from "../shared/words.js";
import { type Accounts, Permissions, Refusals, Roles, Users } from "./lists.js";
import { words } from "./words.js";

function append(lists: Map<string, string[]>, key: string, item: string): void {
  const list = lists.get(key) ?? [];
  list.push(item);
  lists.set(key, list);
}

async function fetchAccounts(): Promise<Accounts> {
  const { access } = admin;
  const [users, bindings, permissions] = await Promise.all([
    access.users(),
    access.roles(),
    access.permissions(),
  ]);
  const [rolesOf, usersOf] = [new Map<string, string[]>(), new Map<string, string[]>()];
  for (const { role, username } of bindings) {
    append(rolesOf, username, role);
    append(usersOf, role, username);
  }
  // A role keeps its permissions when its last user has gone.
  const roles = new Set([...usersOf.keys(), ...permissions.map(({ role }) => role)]);
  roles.delete(ADMIN_ROLE);
  return { users, roles: [...roles].sort(), rolesOf, usersOf, permissions };
}

function AccountTabs(): ReactNode {
  return (
    <Loaded query={useLive(["accounts"], fetchAccounts, SLOW_MS)}>
      {(accounts) => (
        <PageTabs
          tabs={{
            users: { label: words.users, count: accounts.users.length, content: <Users {...accounts} /> },
            roles: { label: words.roles, count: accounts.roles.length + 1, content: <Roles {...accounts} /> },
            permissions: {
              label: words.permissions,
              count: accounts.permissions.length,
              content: <Permissions {...accounts} />,
            },
            refusals: { label: words.refusals, content: <Refusals /> },
          }}
        />
      )}
    </Loaded>
  );
}

export function AccessPage(): ReactNode {
  const { identity } = useSession();
  return (
    <Page title={common.access} about={words.about}>
      {identity?.grants === null ? (
        <AccountTabs />
      ) : (
        <Empty icon={IconLock} title={words.needsAdmin} hint={words.needsAdminHint}>
          <Button mt="xs" onClick={() => openDialog(<LoginDialog />)}>
            {common.logIn}
          </Button>
        </Empty>
      )}
    </Page>
  );
}
