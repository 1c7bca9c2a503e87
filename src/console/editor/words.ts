import { defineWords } from "../shared/language.js";

export const words = defineWords({
  malformed: ["The markup is not well formed here", "此处的标记不完整或有误"],
  unmatchedTag: ["This tag has no matching partner", "此标签没有配对的标签"],
  oneRoot: ["A document has exactly one root element", "文档必须有且只有一个根元素"],
  outsideRoot: ["Text must be inside the root element", "文本必须位于根元素之内"],
  badEntity: ["This is no entity that XML knows. Write & as &amp;", "无效的实体引用，& 应写作 &amp;"],
  lessThan: ["Write < as &lt; in an attribute", "属性值中的 < 应写作 &lt;"],
  dashes: ["A comment may not hold --", "注释中不能包含 --"],
  lateDeclaration: [
    "Nothing may come before <?xml, not even a blank line",
    "<?xml 之前不能有任何内容，包括空行",
  ],
  repeatedAttribute: [
    (name: string) => `The attribute ${name} is given twice`,
    (name) => `属性 ${name} 重复`,
  ],
  badEscape: ["\\u must be followed by four hexadecimal digits", "\\u 后面必须是四位十六进制数字"],
  repeatedKey: [
    (key: string) => `${key} is set again here, and the last value wins`,
    (key) => `${key} 重复定义，以最后一个值为准`,
  ],
  unresolved: ["A conflict is not resolved", "存在未解决的冲突"],
  same: ["The lines are the same on both sides.", "两侧的文本内容相同。"],
  /** By CodeMirror's own English. */
  phrases: [
    {} as Record<string, string>,
    {
      Find: "查找",
      Replace: "替换",
      next: "下一个",
      previous: "上一个",
      all: "全部",
      "match case": "区分大小写",
      regexp: "正则表达式",
      "by word": "全词匹配",
      replace: "替换",
      "replace all": "全部替换",
      close: "关闭",
      "Go to line": "跳转到行",
      go: "跳转",
      "Fold line": "折叠",
      "Unfold line": "展开",
      Diagnostics: "问题",
      "No diagnostics": "没有问题",
      "$ unchanged lines": "$ 行未变更",
    },
  ],
});
