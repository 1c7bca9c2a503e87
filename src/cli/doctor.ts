import { Command } from "commander";
import { usernameOption } from "./admin.js";
import { EXIT, namespaceOption, printList, type ScopedFlags, sdkOptionsOf } from "./everyday.js";

async function doctor(address: string, given: ScopedFlags): Promise<void> {
  const flags = { ...given, address };
  const { examine } = await import("./doctor-checks.js");
  const findings = await examine({ ...sdkOptionsOf(flags), namespace: flags.namespace });
  printList(flags, findings, {
    CHECK: ({ check }) => check,
    RESULT: ({ ok }) => (ok ? "ok" : "FAILED"),
    DETAIL: ({ detail }) => detail,
  });
  if (findings.some(({ ok }) => !ok)) process.exitCode = EXIT.failed;
}

export function doctorCommand(): Command {
  return new Command("doctor")
    .description("find out why an application on this host cannot use a server")
    .argument("<address>", "what the application is given: host:port, or a URL")
    .addOption(usernameOption())
    .addOption(namespaceOption())
    .option("--json", "print JSON")
    .action(doctor);
}
