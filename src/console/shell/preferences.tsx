import { ActionIcon, Button, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { IconMoon, IconSun } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { CHINESE, ENGLISH, language } from "../shared/language.js";
import { words } from "./words.js";

export function Preferences(): ReactNode {
  // Otherwise it would suspend transitions with a style element that has no nonce.
  const { setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  const isDark = useComputedColorScheme() === "dark";
  const other = language.value === CHINESE ? ENGLISH : CHINESE;
  const label = isDark ? words.light : words.dark;
  return (
    <>
      <Button variant="subtle" color="gray" px="xs" lang={other} onClick={() => language.set(other)}>
        {words.otherLanguage}
      </Button>
      <ActionIcon
        variant="subtle"
        color="gray"
        size={36}
        title={label}
        aria-label={label}
        onClick={() => setColorScheme(isDark ? "light" : "dark")}
      >
        {isDark ? <IconSun size={18} /> : <IconMoon size={18} />}
      </ActionIcon>
    </>
  );
}
