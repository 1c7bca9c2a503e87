import { Button } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { Component, type ReactNode } from "react";
import { Empty } from "../shared/page.js";
import { words } from "./words.js";

/** Keeps the rest of the console usable when one page fails, as it does when an upgrade has replaced its code. */
export class SafetyNet extends Component<{ children: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    if (!this.state.hasFailed) return this.props.children;
    return (
      <Empty icon={IconAlertTriangle} title={words.broken} hint={words.brokenHint}>
        <Button onClick={() => location.reload()}>{words.reload}</Button>
      </Empty>
    );
  }
}
