import { Badge, Button, Group, NativeSelect, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconFileOff } from "@tabler/icons-react";
import { type ChangeEvent, type ReactNode, useMemo, useRef } from "react";
import type { ConfigId } from "../../client/admin/configs.js";
import { DEFAULT_GROUP } from "../../model/service.js";
import { Editor } from "../editor/editor.js";
import { formatOf, toEditor } from "../editor/endings.js";
import { languageOf, lineAt, MAX_CHECKED_CHARACTERS, type Problem, problemsIn } from "../editor/syntax.js";
import { admin } from "../shared/api.js";
import { confirm, Failure, openDialog, useChange } from "../shared/dialogs.js";
import { type Draft, drafts, type Fields, setDraft } from "../shared/drafts.js";
import { Empty, Status, Warning } from "../shared/page.js";
import { configLink, linkTo } from "../shared/view.js";
import { common } from "../shared/words.js";
import { showConflict } from "./conflict.js";
import { ReviewDialog } from "./review.js";
import { likelyType, TYPES } from "./types.js";
import { fetchVersion, publishedOf, type Version } from "./versions.js";
import { words } from "./words.js";

const CHECK_AFTER_MS = 400;
const NEW_FIELDS: Fields = { dataId: "", groupName: DEFAULT_GROUP, desc: "", appName: "", configTags: "" };

function Verdict({
  text,
  type,
  problems,
}: {
  text: string;
  type: string;
  problems: Problem[] | undefined;
}): ReactNode {
  const [first] = problems ?? [];
  if (first)
    return (
      <Text inherit c="var(--mantine-color-error)">
        {words.problem(lineAt(text, first.at), first.message)}
      </Text>
    );
  if (problems) return <Status color="teal">{words.valid(type)}</Status>;
  return text.length > MAX_CHECKED_CHARACTERS && languageOf(type) && words.unchecked;
}

interface WorkbenchProps {
  namespace: string;
  /** Undefined for a new config. */
  id: ConfigId | undefined;
  /** The name of the gray version, or empty for the main one. */
  gray: string;
  version: Version | null;
  mayWrite: boolean;
}

/** Shows the published version until something is typed, and from then on the draft. */
export function Workbench({ namespace, id, gray, version, mayWrite }: WorkbenchProps): ReactNode {
  const link = id
    ? configLink(namespace, id.groupName, id.dataId, { gray })
    : linkTo("/configs/new", { ns: namespace });
  const draft = drafts.use().byLink[link];
  const base = draft ? draft.base : version ? publishedOf(version) : undefined;
  const baseContent = base?.content ?? "";
  const [baseText, format] = useMemo(() => [toEditor(baseContent), formatOf(baseContent)], [baseContent]);
  const baseFields = base?.fields ?? NEW_FIELDS;
  const text = draft?.text ?? baseText;
  const fields = { ...baseFields, ...draft?.fields };
  const type = fields.type ?? likelyType(fields.dataId ?? "");
  const [checked] = useDebouncedValue(text, CHECK_AFTER_MS);
  const problems = useMemo(() => problemsIn(checked, type), [checked, type]);
  const readOnly = !mayWrite || !!version?.encryptedDataKey;
  // Once a gray version is gone, its draft must still not be released to everybody.
  const rule = useRef(version?.rule);
  rule.current = version?.rule ?? rule.current;

  const edit = (change: Partial<Pick<Draft, "text" | "fields">>): void => {
    const next = { link, namespace, base, text, fields: draft?.fields ?? {}, ...change };
    const label = id ? [id.dataId, gray].filter(Boolean).join(" / ") : (next.fields.dataId ?? "");
    const isChanged = next.text !== baseText || Object.keys(next.fields).length > 0;
    setDraft(link, isChanged ? { ...next, label } : undefined);
  };
  const bind = (name: keyof Fields): object => ({
    value: name === "type" ? type : fields[name],
    disabled: readOnly,
    onChange({ target: { value } }: ChangeEvent<HTMLInputElement>): void {
      const { [name]: _earlier, ...others } = draft?.fields ?? {};
      edit({ fields: value === baseFields[name] ? others : { ...others, [name]: value } });
    },
  });

  const review = useChange(async (): Promise<void> => {
    // A gray version may be published as it is, to other clients.
    const reviewed = draft ?? { link, namespace, label: "", base, text, fields: {} };
    const [current, grays] = id
      ? await Promise.all([fetchVersion(id, gray), admin.configs.grays(id)])
      : [null, []];
    if (current && current.md5 !== base?.md5) return showConflict(reviewed, publishedOf(current));
    if (gray && !rule.current) throw new Error(words.grayGone);
    const target = id ?? {
      namespaceId: namespace,
      groupName: fields.groupName?.trim() ?? "",
      dataId: fields.dataId?.trim() ?? "",
    };
    openDialog(
      <ReviewDialog
        id={target}
        gray={gray}
        rule={current?.rule ?? rule.current}
        draft={reviewed}
        type={type}
        current={current}
        grays={grays}
      />,
    );
  });
  const discard = (): void =>
    confirm({
      title: words.discard,
      submit: words.discard,
      children: words.discardAsk,
      action: async () => setDraft(link, undefined),
    });

  if (id && !version && !draft)
    return <Empty icon={IconFileOff} title={words.absent} hint={words.absentHint} />;
  return (
    <form
      className="workbench"
      onSubmit={(event) => {
        event.preventDefault();
        review.mutate();
      }}
    >
      {id && !version && <Warning>{gray && !rule.current ? words.grayGone : words.deletedSince}</Warning>}
      {!!version?.encryptedDataKey && <Warning>{words.encrypted}</Warning>}
      {draft && version && version.md5 !== base?.md5 && (
        <Warning>
          <Group justify="space-between">
            {words.changedSince}
            <Button
              size="compact-sm"
              variant="default"
              onClick={() => showConflict(draft, publishedOf(version))}
            >
              {words.resolve}
            </Button>
          </Group>
        </Warning>
      )}
      <Group gap="xs" align="flex-end">
        {!id && (
          <TextInput
            flex="3 1 14rem"
            label={words.dataId}
            placeholder="orders.yaml"
            required
            autoFocus
            {...bind("dataId")}
          />
        )}
        {!id && <TextInput flex="1 1 10rem" label={common.group} required {...bind("groupName")} />}
        <NativeSelect w={130} label={words.type} data={[...new Set([...TYPES, type])]} {...bind("type")} />
        {!gray && (
          <>
            <TextInput flex="3 1 10rem" label={common.description} {...bind("desc")} />
            <TextInput flex="1 1 8rem" label={common.application} {...bind("appName")} />
            <TextInput
              flex="1 1 8rem"
              label={words.tags}
              placeholder={words.tagsHint}
              {...bind("configTags")}
            />
          </>
        )}
      </Group>
      <Editor
        text={text}
        type={type}
        label={words.content}
        readOnly={readOnly}
        problems={problems}
        onChange={(typed) => edit({ text: typed })}
      />
      <Failure error={review.error} />
      <Group gap="sm">
        <Badge color="gray">{format}</Badge>
        {draft && <Badge color="orange">{words.draft}</Badge>}
        {readOnly && <Badge color="gray">{words.readOnly}</Badge>}
        <Text size="sm" c="dimmed" flex="1 1 10rem" component="div" aria-live="polite">
          <Verdict text={checked} type={type} problems={problems} />
        </Text>
        {draft && (
          <Button variant="default" onClick={discard}>
            {words.discard}
          </Button>
        )}
        {!readOnly && (
          <Button type="submit" disabled={!(draft || gray) || !/\S/.test(text)} loading={review.isPending}>
            {words.review}
          </Button>
        )}
      </Group>
    </form>
  );
}
