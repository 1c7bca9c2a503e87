import { Button } from "@mantine/core";
import {
  type Icon,
  IconFileCode,
  IconFolders,
  IconHexagons,
  IconHistory,
  IconMapOff,
  IconPlugConnected,
  IconServer2,
  IconUsers,
} from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link, Navigate } from "react-router";
import { Empty, NotPermitted } from "../shared/page.js";
import { type Session, useSession } from "../shared/session.js";
import { linkTo, useView } from "../shared/view.js";
import { words } from "./words.js";

export interface Section {
  /** Its path, and the key of its title. */
  name: "services" | "configs" | "connect" | "cluster" | "namespaces" | "access" | "audit";
  icon: Icon;
  /** About the server as a whole, and so for operators. */
  isGlobal?: true;
}

export const SECTIONS: Section[] = [
  { name: "services", icon: IconHexagons },
  { name: "configs", icon: IconFileCode },
  { name: "connect", icon: IconPlugConnected },
  { name: "cluster", icon: IconServer2, isGlobal: true },
  { name: "namespaces", icon: IconFolders, isGlobal: true },
  { name: "access", icon: IconUsers, isGlobal: true },
  { name: "audit", icon: IconHistory, isGlobal: true },
];

export function isOpenTo(
  { may, isOperator }: Session,
  namespace: string,
  { name, isGlobal }: Section,
): boolean {
  if (isGlobal) return isOperator;
  const [naming, config] = [may("list", "naming", namespace), may("list", "config", namespace)];
  if (name === "connect") return naming || config;
  return name === "services" ? naming : config;
}

export function Home(): ReactNode {
  const session = useSession();
  const { namespace } = useView();
  const first = SECTIONS.find((section) => isOpenTo(session, namespace, section));
  return first ? <Navigate replace to={linkTo(`/${first.name}`, { ns: namespace })} /> : <NotPermitted />;
}

export function UnknownPage(): ReactNode {
  return (
    <Empty icon={IconMapOff} title={words.noPage}>
      <Button component={Link} to="/" variant="default">
        {words.home}
      </Button>
    </Empty>
  );
}
