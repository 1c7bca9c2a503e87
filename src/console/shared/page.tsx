import { Alert, Anchor, Button, Group, Skeleton, Stack, Tabs, Text, ThemeIcon, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { type Icon, IconAlertTriangle, IconChevronLeft, IconLock, IconSearch } from "@tabler/icons-react";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link, useLocation, useNavigate } from "react-router";
import { linkTo, useView } from "./view.js";
import { common } from "./words.js";

interface PageProps {
  title: string;
  /** A line below the title. */
  about?: ReactNode;
  parent?: { label: string; to: string };
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, parent, actions, children }: PageProps): ReactNode {
  useDocumentTitle(`${title} · Muster`);
  return (
    <Stack>
      <Group justify="space-between" align="flex-end">
        <Stack gap={4} flex="1 1 18rem" miw={0}>
          {parent && (
            <Anchor component={Link} to={parent.to} className="parent-link">
              <IconChevronLeft size={14} />
              {parent.label}
            </Anchor>
          )}
          <Title order={1}>{title}</Title>
          {about && (
            <Group gap="xs" c="dimmed" fz="sm">
              {about}
            </Group>
          )}
        </Stack>
        <Group gap="xs">{actions}</Group>
      </Group>
      {children}
    </Stack>
  );
}

interface EmptyProps {
  icon: Icon;
  title: string;
  hint?: string;
  children?: ReactNode;
}

export function Empty({ icon: Picture, title, hint, children }: EmptyProps): ReactNode {
  return (
    <Stack align="center" gap={6} py={48} px="md" ta="center" className="panel">
      <ThemeIcon size={44} radius="xl" variant="light" color="gray" mb={4}>
        <Picture size={22} />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      <Text c="dimmed" size="sm" maw={480}>
        {hint}
      </Text>
      {children}
    </Stack>
  );
}

export function NoMatches({ children }: { children?: ReactNode }): ReactNode {
  return (
    <Empty icon={IconSearch} title={common.noMatches} hint={common.noMatchesHint}>
      {children}
    </Empty>
  );
}

export function NotPermitted(): ReactNode {
  return <Empty icon={IconLock} title={common.notPermitted} hint={common.notPermittedHint} />;
}

export function Warning({
  title,
  color = "yellow",
  children,
}: {
  title?: string;
  color?: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <Alert color={color} title={title} icon={<IconAlertTriangle size={18} />} p="sm">
      {children}
    </Alert>
  );
}

export function Loading(): ReactNode {
  return <Skeleton height={160} role="progressbar" aria-label={common.loading} />;
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  children(data: Data): ReactNode;
}

/** What was loaded stays on the page through a failure, and with it whatever was typed there. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  return (
    <>
      {error && (
        <Warning
          color={data === undefined ? "red" : "yellow"}
          title={data === undefined ? common.notLoaded : common.stale}
        >
          <Group justify="space-between">
            {error.message}
            <Button size="compact-sm" variant="default" onClick={() => refetch()}>
              {common.retry}
            </Button>
          </Group>
        </Warning>
      )}
      {data !== undefined ? children(data) : !error && <Loading />}
    </>
  );
}

export interface Tab {
  label: string;
  count?: number | undefined;
  content: ReactNode;
}

/** The first is shown unless the URL names another. Each tab has filters of its own, so a change drops them. */
export function PageTabs({ tabs }: { tabs: Record<string, Tab> }): ReactNode {
  const view = useView();
  const { pathname } = useLocation();
  const navigate = useNavigate();
  const names = Object.keys(tabs);
  const shown = names.find((name) => name === view.get("tab")) ?? (names[0] as string);
  const subject = { ns: view.namespace, group: view.get("group"), name: view.get("name") };
  return (
    <Tabs value={shown} onChange={(tab) => navigate(linkTo(pathname, { ...subject, tab: tab ?? "" }))}>
      <Tabs.List mb="md">
        {Object.entries(tabs).map(([name, { label, count }]) => (
          <Tabs.Tab
            key={name}
            value={name}
            rightSection={!!count && <span className="count">{count.toLocaleString()}</span>}
          >
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel value={shown} key={shown}>
        <Stack gap="sm">{tabs[shown]?.content}</Stack>
      </Tabs.Panel>
    </Tabs>
  );
}

export function Figure({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="panel figure">
      <Text size="xs" c="dimmed">
        {label}
      </Text>
      <div className="figure-value">{children}</div>
    </div>
  );
}

/** A state is told by its words as well as by its color. */
export function Status({ color, children }: { color: string; children: ReactNode }): ReactNode {
  return (
    <span className="status">
      <span className="dot" style={{ background: `var(--mantine-color-${color}-6)` }} />
      {children}
    </span>
  );
}
