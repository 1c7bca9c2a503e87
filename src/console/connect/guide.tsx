import { Button, CopyButton, Group, SegmentedControl, Stack, Text, Title } from "@mantine/core";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { DEFAULT_NAMESPACE } from "../../model/namespace.js";
import { API_URL } from "../shared/api.js";
import { defineWords } from "../shared/language.js";
import { useSession } from "../shared/session.js";
import { useView } from "../shared/view.js";
import { common } from "../shared/words.js";
import { SNIPPETS } from "./snippets.js";

const words = defineWords({
  title: ["Connect your first application", "接入第一个应用"],
  about: ["Keep your Nacos SDK, and point it at this address.", "沿用现有的 Nacos SDK，只需把地址指向这里。"],
  sdk: ["Way to connect", "接入方式"],
  ports: [
    "SDKs also use the gRPC port, which is the node's HTTP port plus 1000. If you came here through a proxy, give them the node's own address.",
    "SDK 还会使用 gRPC 端口，即节点的 HTTP 端口加 1000。如果你是通过代理访问的，请为 SDK 配置节点自身的地址。",
  ],
  beats: [
    "An instance that is registered over HTTP leaves after 30 seconds without heartbeats.",
    "通过 HTTP 注册的实例，30 秒内没有心跳就会被移除。",
  ],
  ownUser: [
    "In production, give each application a user of its own.",
    "在生产环境中，请为每个应用创建单独的用户。",
  ],
});

export function ConnectGuide(): ReactNode {
  const { namespace, get, refine } = useView();
  const { demandsLogin, identity } = useSession();
  const names = [...SNIPPETS.keys()];
  const chosen = SNIPPETS.has(get("with")) ? get("with") : (names[0] as string);
  const target = {
    url: API_URL,
    namespace: namespace === DEFAULT_NAMESPACE ? undefined : namespace,
    username: demandsLogin ? identity?.username : undefined,
  };
  const snippet = SNIPPETS.get(chosen)?.(target) ?? "";
  return (
    <Stack className="panel" p="lg" gap="sm">
      <div>
        <Title order={2}>{words.title}</Title>
        <Text size="sm" c="dimmed">
          {words.about}
        </Text>
      </div>
      <Group justify="space-between">
        <SegmentedControl
          aria-label={words.sdk}
          data={names}
          value={chosen}
          onChange={(name) => refine({ with: name })}
        />
        {/* Browsers give the clipboard only to pages on HTTPS or on loopback. */}
        {isSecureContext && (
          <CopyButton value={snippet}>
            {({ copied, copy }) => (
              <Button
                size="xs"
                variant="default"
                leftSection={copied ? <IconCheck size={14} /> : <IconCopy size={14} />}
                onClick={copy}
              >
                {copied ? common.copied : common.copy}
              </Button>
            )}
          </CopyButton>
        )}
      </Group>
      <pre className="mono snippet">{snippet}</pre>
      <Text size="sm" c="dimmed">
        {chosen === "curl" ? words.beats : words.ports} {demandsLogin && words.ownUser}
      </Text>
    </Stack>
  );
}
