import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useComputedColorScheme } from "@mantine/core";
import { basicSetup } from "codemirror";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { lookOf } from "./look.js";
import type { Problem } from "./syntax.js";

interface EditorProps {
  /** With "\n" for every line ending. */
  text: string;
  type: string;
  label: string;
  readOnly: boolean;
  problems: readonly Problem[] | undefined;
  onChange(text: string): void;
}

const SETTINGS = new Compartment();

/** Left to type over colored text, Chromium carries the color on in an inline style, which the content security policy forbids. */
const TYPE_OVER_SELECTION = EditorView.domEventHandlers({
  beforeinput({ inputType, data, isComposing }, { state, dispatch }): boolean {
    if (inputType !== "insertText" || !data || isComposing || state.selection.main.empty || state.readOnly)
      return false;
    dispatch(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** Tab is left to move the focus, so that the keyboard is never trapped here. */
export function Editor({ text, type, label, readOnly, problems, onChange }: EditorProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const shown = useRef(text);
  const isDark = useComputedColorScheme(undefined, { getInitialValueInEffect: false }) === "dark";
  const changed = useEffectEvent(onChange);
  const settingsNow = useEffectEvent(
    (): Extension => [lookOf(type, label, isDark), EditorState.readOnly.of(readOnly)],
  );

  useEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, state, transactions }) => {
      if (!docChanged || transactions.some((one) => one.annotation(Transaction.remote))) return;
      shown.current = state.doc.toString();
      changed(shown.current);
    });
    const extensions = [basicSetup, lintGutter(), TYPE_OVER_SELECTION, SETTINGS.of(settingsNow()), listener];
    view.current = new EditorView({ parent: parent.current as HTMLElement, doc: shown.current, extensions });
    return () => view.current?.destroy();
  }, []);

  useEffect(() => {
    view.current?.dispatch({ effects: SETTINGS.reconfigure(settingsNow()) });
  }, [type, label, isDark, readOnly]);

  useEffect(() => {
    if (text === shown.current) return;
    shown.current = text;
    // Undo must not reach back past this, or it would quietly take out somebody else's change.
    const annotations = [Transaction.remote.of(true), Transaction.addToHistory.of(false)];
    view.current?.dispatch({
      changes: { from: 0, to: view.current.state.doc.length, insert: text },
      annotations,
    });
  }, [text]);

  useEffect(() => {
    const { state, dispatch } = view.current as EditorView;
    const marks = (problems ?? []).map(({ at, message }) => {
      const from = Math.min(at, state.doc.length);
      return { from, to: state.doc.lineAt(from).to, message, severity: "error" as const };
    });
    dispatch(setDiagnostics(state, marks));
  }, [problems]);

  return <div ref={parent} className="panel code editor" />;
}
