import { xmlLanguage } from "@codemirror/lang-xml";
import type { Language } from "@codemirror/language";
import { words } from "./words.js";

export interface Problem {
  /** An offset into the text. */
  at: number;
  message: string;
}

const PREDEFINED_ENTITY = /^&(?:amp|lt|gt|quot|apos);$/;
const CHARACTER_REFERENCE = /^&#(?:\d+|x[\da-fA-F]+);$/;
/** A document type with declarations of its own, which the parser would take to end at the first of them. */
const INNER_DECLARATIONS = /<!DOCTYPE[^[>]*\[.*?\]\s*>/sy;

/** The parsers that highlight go on past a mistake, and leave a node in its place. */
export function faultsIn(language: Language, text: string, alsoFaulty: readonly string[] = []): Problem[] {
  const problems: Problem[] = [];
  language.parser.parse(text).iterate({
    enter({ type, name, from }): void {
      if (alsoFaulty.includes(name)) problems.push({ at: from, message: words.unmatchedTag });
      else if (type.isError)
        problems.push({ at: from, message: text[from] === "&" ? words.badEntity : words.malformed });
    },
  });
  return problems;
}

/** The rules of well-formedness that the parser does not know. A document type may declare any entity. */
function breachesIn(text: string, hasDocumentType: boolean): Problem[] {
  const problems: Problem[] = [];
  let roots = 0;
  let attributes = new Set<string>();
  xmlLanguage.parser.parse(text).iterate({
    enter(node): void {
      const { name, from, to } = node;
      const source = text.slice(from, to);
      const isOutside = node.matchContext(["Document"]);
      const report = (message: string, within = 0): void =>
        void problems.push({ at: from + within, message });
      if (name === "OpenTag" || name === "SelfClosingTag") attributes = new Set();
      else if (name === "AttributeName") {
        if (attributes.has(source)) report(words.repeatedAttribute(source));
        attributes.add(source);
      } else if (name === "Element") {
        if (isOutside && ++roots === 2) report(words.oneRoot);
      } else if (isOutside && /^(?:Text|Cdata|\w+Reference)$/.test(name)) {
        if (/\S/.test(source)) report(words.outsideRoot, source.search(/\S/));
      } else if (name === "EntityReference") {
        const isDeclarable = hasDocumentType && /^&[^\s&<=]+;$/.test(source);
        if (!PREDEFINED_ENTITY.test(source) && !isDeclarable) report(words.badEntity);
      } else if (name === "CharacterReference" && !CHARACTER_REFERENCE.test(source)) report(words.badEntity);
      else if (name === "AttributeValue" && source.includes("<")) report(words.lessThan);
      else if (name === "Comment" && source.slice("<!--".length, -"->".length).includes("--"))
        report(words.dashes);
      else if (name === "ProcessingInst" && from > 0 && /^<\?xml\s/.test(source))
        report(words.lateDeclaration);
    },
  });
  return roots === 0 ? [{ at: 0, message: words.oneRoot }] : problems;
}

/** The browser's own parser would report a mistake with inline styles, which the content security policy forbids. */
export function checkXml(given: string): Problem[] {
  const documentTypeAt = given.indexOf("<!DOCTYPE");
  INNER_DECLARATIONS.lastIndex = Math.max(0, documentTypeAt);
  const text = given.replace(INNER_DECLARATIONS, (found) => " ".repeat(found.length));
  const faults = faultsIn(xmlLanguage, text, ["MismatchedCloseTag", "MissingCloseTag"]);
  return faults.length > 0 ? faults : breachesIn(text, documentTypeAt >= 0);
}
