import { MergeView } from "@codemirror/merge";
import { EditorState, type EditorStateConfig } from "@codemirror/state";
import { EditorView, highlightSpecialChars, lineNumbers } from "@codemirror/view";
import { Text, useComputedColorScheme } from "@mantine/core";
import { type ReactNode, useEffect, useRef } from "react";
import { formatOf, toEditor } from "./endings.js";
import { lookOf } from "./look.js";
import { words } from "./words.js";

interface DiffProps {
  type: string;
  /** Contents as they are stored. */
  before: string;
  after: string;
  titles: [before: string, after: string];
}

export function Diff({ type, before, after, titles: [left, right] }: DiffProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const isDark = useComputedColorScheme(undefined, { getInitialValueInEffect: false }) === "dark";
  useEffect(() => {
    const side = (content: string, title: string): EditorStateConfig => ({
      doc: toEditor(content),
      extensions: [
        lookOf(type, title, isDark),
        lineNumbers(),
        highlightSpecialChars(),
        EditorView.lineWrapping,
        EditorState.readOnly.of(true),
      ],
    });
    const view = new MergeView({
      parent: parent.current as HTMLElement,
      a: side(before, left),
      b: side(after, right),
      collapseUnchanged: { margin: 3 },
      diffConfig: { scanLimit: 10_000, timeout: 500 },
    });
    return () => view.destroy();
  }, [type, before, after, left, right, isDark]);

  // Line endings do not show in the lines, so each side names its own.
  const heading = (title: string, content: string): ReactNode => (
    <div>
      {title}
      <span className="dimmed nowrap">{content && formatOf(content)}</span>
    </div>
  );
  return (
    <>
      <div className="panel code diff">
        <div className="diff-titles">
          {heading(left, before)}
          {heading(right, after)}
        </div>
        <div ref={parent} />
      </div>
      {toEditor(before) === toEditor(after) && (
        <Text size="sm" c="dimmed">
          {words.same}
        </Text>
      )}
    </>
  );
}
