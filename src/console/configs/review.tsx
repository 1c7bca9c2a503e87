import { type ReactNode, useMemo, useState } from "react";
import { useNavigate } from "react-router";
import type { ConfigId, GraySummary } from "../../client/admin/configs.js";
import { type GrayRule, grayName } from "../../model/config.js";
import { Diff } from "../editor/diff.js";
import { fromEditor } from "../editor/endings.js";
import { lineAt, problemsIn } from "../editor/syntax.js";
import { admin, queryClient } from "../shared/api.js";
import { announce, FormDialog } from "../shared/dialogs.js";
import { type Draft, type Fields, setDraft } from "../shared/drafts.js";
import { Warning } from "../shared/page.js";
import { configLink } from "../shared/view.js";
import { common } from "../shared/words.js";
import { useAudience } from "./audience.js";
import { showConflict, WIDE } from "./conflict.js";
import { fetchVersion, isConflict, publishedOf, type Version, versionKey } from "./versions.js";
import { words } from "./words.js";

const PROBLEMS_SHOWN = 3;

interface ReviewProps {
  id: ConfigId;
  /** The name of the gray version that was edited, or empty. */
  gray: string;
  rule: GrayRule | undefined;
  draft: Draft;
  type: string;
  /** What the draft is to replace. Null if it creates the version. */
  current: Version | null;
  grays: GraySummary[];
}

function ChangedFields({ before, after }: { before: Fields; after: Fields }): ReactNode {
  const labels = {
    type: words.type,
    desc: common.description,
    appName: common.application,
    configTags: words.tags,
  };
  return (Object.keys(labels) as (keyof typeof labels)[])
    .filter((name) => after[name] !== undefined)
    .map((name) => (
      <div key={name}>
        <b>{labels[name]}</b> <del className="dimmed">{before[name]}</del> → {after[name] || "—"}
      </div>
    ));
}

export function ReviewDialog({
  id,
  gray,
  rule: edited,
  draft,
  type,
  current,
  grays: graysAtFirst,
}: ReviewProps): ReactNode {
  const navigate = useNavigate();
  // Not live: a gray version may be replaced only after the user has been told of it.
  const [grays, setGrays] = useState(graysAtFirst);
  const [rule, audienceInputs] = useAudience(edited);
  const content = useMemo(() => fromEditor(draft.text, draft.base?.content ?? ""), [draft]);
  const problems = useMemo(() => problemsIn(draft.text, type) ?? [], [draft, type]);
  const replaced = rule && !gray ? grays.find((other) => other.grayName === grayName(rule)) : undefined;

  const send = (): Promise<void> => {
    // Of a version that exists, only the fields that were changed are sent, so that others' changes to the rest stay.
    const { desc, appName, configTags, ...rest } = current
      ? draft.fields
      : { ...draft.base?.fields, ...draft.fields, type };
    const publication = { content, type: rest.type, desc, appName, configTags };
    if (rule) {
      const casMd5 = (gray ? current : replaced)?.md5;
      return admin.configs.publishGray(id, rule, { ...publication, casMd5, ifAbsent: !casMd5 });
    }
    return current
      ? admin.configs.publish(id, { ...publication, casMd5: current.md5 })
      : admin.configs.create(id, publication);
  };
  const publish = async (): Promise<void> => {
    try {
      await send();
    } catch (error) {
      if (!isConflict(error)) throw error;
      if (rule && !gray) {
        setGrays(await admin.configs.grays(id));
        throw error;
      }
      const theirs = draft.base && (await fetchVersion(id, gray));
      if (!theirs || theirs.md5 === current?.md5) throw error;
      // Unless it is our own, from an attempt whose answer was lost.
      if (theirs.content !== content) return showConflict(draft, publishedOf(theirs));
    }
    // The editor falls back on the published version, which must not be the old one even for a moment.
    await queryClient.invalidateQueries({ queryKey: versionKey(id, gray) });
    setDraft(draft.link, undefined);
    announce(words.publishedNow);
    if (rule || !current)
      await navigate(configLink(id.namespaceId, id.groupName, id.dataId, { tab: rule && "gray" }));
  };

  let submit = rule ? words.publishGray : words.publish;
  if (problems.length > 0) submit = words.publishAnyway;
  return (
    <FormDialog
      asks
      title={`${words.publish}: ${id.dataId}`}
      size={WIDE}
      submit={submit}
      danger={problems.length > 0}
      action={publish}
    >
      <div className="dimmed">
        {[id.namespaceId, id.groupName, gray && words.grayVersion(gray)].filter(Boolean).join(" / ")}
      </div>
      {problems.length > 0 && (
        <Warning color="red" title={words.hasProblems}>
          {[...problems.slice(0, PROBLEMS_SHOWN).entries()].map(([place, { at, message }]) => (
            <div key={place}>{words.problem(lineAt(draft.text, at), message)}</div>
          ))}
        </Warning>
      )}
      <Diff
        type={type}
        before={current?.content ?? ""}
        after={content}
        titles={[words.current, words.yours]}
      />
      {current && <ChangedFields before={publishedOf(current).fields} after={draft.fields} />}
      {(current || edited) && audienceInputs}
      {replaced && <Warning>{words.replacesGray(replaced.grayName)}</Warning>}
    </FormDialog>
  );
}
