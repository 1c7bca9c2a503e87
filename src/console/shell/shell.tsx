import { AppShell, Badge, Box, Burger, Button, Group, Menu, NavLink, Text } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { IconChevronDown, IconKey, IconLogout, IconUserCircle } from "@tabler/icons-react";
import { type ReactNode, Suspense, useEffect, useRef, useState } from "react";
import { Link, Outlet, useLocation, useNavigate } from "react-router";
import { useNamespaces } from "../shared/api.js";
import { closeDialog, confirm, openDialog, shownDialog } from "../shared/dialogs.js";
import { draftCount } from "../shared/drafts.js";
import { NamespaceSelect } from "../shared/namespace-select.js";
import { Loading, NotPermitted } from "../shared/page.js";
import { PasswordDialog } from "../shared/passwords.js";
import { useSession } from "../shared/session.js";
import { linkTo, useView } from "../shared/view.js";
import { common } from "../shared/words.js";
import { logOut } from "./login.js";
import logo from "./logo.svg";
import { Preferences } from "./preferences.js";
import { SafetyNet } from "./safety-net.js";
import { isOpenTo, SECTIONS, type Section } from "./sections.js";
import { words } from "./words.js";

const NAVIGATION_WIDTH = 212;

function askToLogOut(): void {
  if (draftCount() === 0) logOut();
  else
    confirm({
      title: words.logOut,
      submit: words.logOut,
      children: words.logOutAsk(draftCount()),
      action: async () => logOut(),
    });
}

function Account(): ReactNode {
  const { identity } = useSession();
  if (!identity) {
    return (
      <Badge color="gray" size="lg" fz="xs" ml={6} visibleFrom="sm" title={words.loginOffHint}>
        {words.loginOff}
      </Badge>
    );
  }
  return (
    <Menu position="bottom-end" returnFocus={false}>
      <Menu.Target>
        <Button
          variant="subtle"
          color="gray"
          px="xs"
          maw={200}
          leftSection={<IconUserCircle size={18} />}
          rightSection={<IconChevronDown size={14} />}
        >
          {identity.username}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item
          leftSection={<IconKey size={16} />}
          onClick={() => openDialog(<PasswordDialog username={identity.username} />)}
        >
          {common.changePassword}
        </Menu.Item>
        <Menu.Item leftSection={<IconLogout size={16} />} onClick={askToLogOut}>
          {words.logOut}
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

function DialogPlace(): ReactNode {
  return shownDialog.use();
}

export function Shell(): ReactNode {
  const session = useSession();
  const view = useView();
  const namespaces = useNamespaces();
  const { pathname } = useLocation();
  const navigate = useNavigate();
  const main = useRef<HTMLElement>(null);
  const [isMenuOpen, setMenuOpen] = useState(false);
  const { namespace } = view;
  const current = SECTIONS.find(({ name }) => pathname.split("/")[1] === name);
  const open = SECTIONS.filter((section) => isOpenTo(session, namespace, section));
  const subject = JSON.stringify([pathname, namespace, view.get("group"), view.get("name")]);

  useEffect(() => {
    closeDialog();
    setMenuOpen(false);
    scrollTo(0, 0);
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [subject]);
  useHotkeys([["/", () => document.querySelector<HTMLElement>("[data-search]")?.focus()]]);

  const link = (section: Section): ReactNode => (
    <NavLink
      key={section.name}
      className="section-link"
      component={Link}
      to={linkTo(`/${section.name}`, { ns: namespace })}
      label={common[section.name]}
      leftSection={<section.icon size={18} stroke={1.7} />}
      aria-current={section === current ? "page" : undefined}
    />
  );
  const switchTo = (ns: string): void =>
    void navigate(linkTo(current && isOpenTo(session, ns, current) ? `/${current.name}` : "/", { ns }));

  let content: ReactNode = <Outlet />;
  if (!view.get("ns") && !session.isOperator && namespaces.isPending) content = <Loading />;
  else if (current && !open.includes(current)) content = <NotPermitted />;

  return (
    <AppShell
      header={{ height: 56 }}
      navbar={{ width: NAVIGATION_WIDTH, breakpoint: "sm", collapsed: { mobile: !isMenuOpen } }}
      padding="lg"
      transitionDuration={0}
    >
      <Button className="skip-link" onClick={() => main.current?.focus()}>
        {words.skip}
      </Button>
      <AppShell.Header>
        <Group h="100%" px="md" gap="xs" wrap="nowrap">
          <Burger
            hiddenFrom="sm"
            size="sm"
            opened={isMenuOpen}
            aria-label={words.menu}
            onClick={() => setMenuOpen(!isMenuOpen)}
          />
          <Group gap={10} w={NAVIGATION_WIDTH - 6} visibleFrom="sm" flex="none">
            <img src={logo} alt="" width={28} height={28} />
            <Text fw={700} size="lg">
              Muster
            </Text>
          </Group>
          {!current?.isGlobal && <NamespaceSelect w={260} value={namespace} onChange={switchTo} />}
          <Group gap={4} ml="auto" wrap="nowrap" flex="none">
            <Preferences />
            <Account />
          </Group>
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="xs" className={isMenuOpen ? undefined : "closed-menu"}>
        {open.filter(({ isGlobal }) => !isGlobal).map(link)}
        {session.isOperator && (
          <Text size="xs" c="dimmed" fw={600} px="sm" mt="md" mb={4}>
            {words.server}
          </Text>
        )}
        {open.filter(({ isGlobal }) => isGlobal).map(link)}
        <Text size="xs" c="dimmed" mt="auto" px="sm" pb={4}>
          Muster {session.version}
        </Text>
      </AppShell.Navbar>
      <AppShell.Main ref={main} tabIndex={-1}>
        <Box maw={1480} mx="auto">
          <SafetyNet key={subject}>
            <Suspense fallback={<Loading />}>{content}</Suspense>
          </SafetyNet>
        </Box>
      </AppShell.Main>
      <DialogPlace />
    </AppShell>
  );
}
