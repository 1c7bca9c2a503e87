import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { STYLE_NONCE } from "../shared/nonce.js";
import { languageOf } from "./syntax.js";
import { words } from "./words.js";
import "./editor.css";

const COLORS = HighlightStyle.define([
  {
    tag: [tags.propertyName, tags.tagName, tags.heading, tags.definition(tags.variableName)],
    color: "var(--code-name)",
  },
  { tag: [tags.string, tags.attributeValue], color: "var(--code-string)" },
  {
    tag: [tags.number, tags.bool, tags.null, tags.atom, tags.keyword, tags.attributeName],
    color: "var(--code-atom)",
  },
  { tag: [tags.comment, tags.meta], color: "var(--mantine-color-dimmed)" },
]);

/** What the editor and both sides of a diff share. */
export function lookOf(type: string, label: string, isDark: boolean): Extension {
  return [
    EditorView.cspNonce.of(STYLE_NONCE),
    EditorView.darkTheme.of(isDark),
    EditorView.contentAttributes.of({ "aria-label": label }),
    EditorState.phrases.of(words.phrases),
    syntaxHighlighting(COLORS),
    languageOf(type) ?? [],
  ];
}
