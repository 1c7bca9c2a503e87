import { Button } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { ADMIN_ROLE } from "../../model/access.js";
import { groupBy } from "../../model/groups.js";
import { admin, SLOW_MS, useLive } from "../shared/api.js";
import { openDialog } from "../shared/dialogs.js";
import { Empty, Loaded, Page, PageTabs } from "../shared/page.js";
import { LoginDialog } from "../shared/passwords.js";
import { useSession } from "../shared/session.js";
import { common } from "../shared/words.js";
import { type Accounts, Permissions, Refusals, Roles, Users } from "./lists.js";
import { words } from "./words.js";

async function fetchAccounts(): Promise<Accounts> {
  const { access } = admin;
  const [users, bindings, permissions] = await Promise.all([
    access.users(),
    access.roles(),
    access.permissions(),
  ]);
  const byUser = groupBy(bindings, ({ username }) => username);
  const byRole = groupBy(bindings, ({ role }) => role);
  const granted = groupBy(permissions, ({ role }) => role);
  // A role keeps its permissions when its last user has gone.
  const roles = new Set([...byRole.keys(), ...granted.keys()]);
  roles.delete(ADMIN_ROLE);
  return { users, roles: [...roles].sort(), byUser, byRole, granted, permissions };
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
