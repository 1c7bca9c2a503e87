import type { ReactNode } from "react";
import { Page } from "../shared/page.js";
import { common } from "../shared/words.js";
import { ConnectGuide } from "./guide.js";

export function ConnectPage(): ReactNode {
  return (
    <Page title={common.connect}>
      <ConnectGuide />
    </Page>
  );
}
