import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { lazy, type ReactNode, useEffect } from "react";
import { HashRouter, Route, Routes } from "react-router";
import { AccessPage } from "./access/access-page.js";
import { ConfigsPage } from "./configs/configs-page.js";
import { ConnectPage } from "./connect/connect-page.js";
import { AuditPage } from "./events/audit-page.js";
import { NamespacesPage } from "./namespaces/namespaces-page.js";
import { ServicePage } from "./services/service-page.js";
import { ServicesPage } from "./services/services-page.js";
import { queryClient } from "./shared/api.js";
import { language } from "./shared/language.js";
import { STYLE_NONCE } from "./shared/nonce.js";
import { Gate } from "./shell/gate.js";
import { Home, UnknownPage } from "./shell/sections.js";
import { Shell } from "./shell/shell.js";
import { colorVariables, theme } from "./shell/theme.js";

// The editor and the charts are most of the code, and are fetched when first shown.
const ConfigPage = lazy(async () => ({ default: (await import("./configs/config-page.js")).ConfigPage }));
const NewConfigPage = lazy(async () => ({
  default: (await import("./configs/config-page.js")).NewConfigPage,
}));
const ClusterPage = lazy(async () => ({ default: (await import("./cluster/cluster-page.js")).ClusterPage }));

export function App(): ReactNode {
  // Nothing below is memoized, so a new language reaches every word from here.
  const spoken = language.use();
  useEffect(() => {
    document.documentElement.lang = spoken;
  }, [spoken]);
  return (
    <MantineProvider
      theme={theme}
      cssVariablesResolver={colorVariables}
      defaultColorScheme="auto"
      getStyleNonce={() => STYLE_NONCE}
    >
      <Notifications position="bottom-right" limit={3} />
      <QueryClientProvider client={queryClient}>
        <HashRouter useTransitions={false}>
          <Gate>
            <Routes>
              <Route element={<Shell />}>
                <Route index element={<Home />} />
                <Route path="services" element={<ServicesPage />} />
                <Route path="services/view" element={<ServicePage />} />
                <Route path="configs" element={<ConfigsPage />} />
                <Route path="configs/new" element={<NewConfigPage />} />
                <Route path="configs/view" element={<ConfigPage />} />
                <Route path="connect" element={<ConnectPage />} />
                <Route path="namespaces" element={<NamespacesPage />} />
                <Route path="access" element={<AccessPage />} />
                <Route path="audit" element={<AuditPage />} />
                <Route path="cluster" element={<ClusterPage />} />
                <Route path="*" element={<UnknownPage />} />
              </Route>
            </Routes>
          </Gate>
        </HashRouter>
      </QueryClientProvider>
    </MantineProvider>
  );
}
