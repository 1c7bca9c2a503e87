import "@mantine/core/styles.css";
import { MantineProvider, Title } from "@mantine/core";
import { createRoot } from "react-dom/client";
import { STYLE_NONCE } from "./shared/nonce.js";

createRoot(document.getElementById("root") as HTMLElement).render(
  <MantineProvider getStyleNonce={() => STYLE_NONCE}>
    <Title>Muster</Title>
  </MantineProvider>,
);
