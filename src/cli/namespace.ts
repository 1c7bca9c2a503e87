import { Command } from "commander";
import { AdminError } from "../client/admin/index.js";
import { canonicalNamespace } from "../model/namespace.js";
import { adminOf } from "./admin.js";
import { type Flags, printDone, printList, verb } from "./everyday.js";

export function namespaceCommand(): Command {
  const command = new Command("namespace").description("list, create and delete namespaces");
  verb(command, "list", "list namespaces").action(async (flags: Flags) =>
    printList(flags, await adminOf(flags).namespaces.list(), {
      ID: ({ namespace }) => namespace,
      NAME: ({ namespaceShowName }) => namespaceShowName,
      CONFIGS: ({ configCount }) => configCount,
      DESCRIPTION: ({ namespaceDesc }) => namespaceDesc ?? "",
    }),
  );
  verb(command, "create <id>", "create a namespace")
    .option("--name <text>", "what consoles show (default: the id)")
    .option("--description <text>", "what it is for")
    .action(async (id: string, flags: Flags & { name?: string; description?: string }) => {
      await adminOf(flags).namespaces.create(id, flags.name, flags.description);
      printDone(flags, `Namespace ${id} is created.`);
    });
  verb(command, "delete <id>", "delete a namespace, but not what is in it").action(
    async (id: string, flags: Flags) => {
      const { namespaces } = adminOf(flags);
      const isThere = (await namespaces.list()).some(
        ({ namespace }) => canonicalNamespace(namespace) === canonicalNamespace(id),
      );
      // The server answers "ok" for an absent one, but first it checks that this user may delete any.
      await namespaces.remove(id);
      if (!isThere) throw AdminError.notFound(`no namespace has the id ${id}`);
      printDone(flags, `Namespace ${id} is deleted. Any configs and services in it stay.`);
    },
  );
  return command;
}
