import { storedText } from "./store.js";

export const ENGLISH = "en";
export const CHINESE = "zh-CN";

export const language = storedText("language", navigator.language.startsWith("zh") ? CHINESE : ENGLISH);

/**
 * Makes a table of words, whose entries are read in the current language. Each is given in English
 * and in Chinese, as a text or a function, and the compiler refuses one that lacks either.
 */
export function defineWords<Words extends object>(
  table: {
    [Key in keyof Words]: readonly [english: Words[Key], chinese: NoInfer<Words[Key]>];
  },
): Readonly<Words> {
  const words = {} as Words;
  for (const [key, pair] of Object.entries<readonly unknown[]>(table))
    Object.defineProperty(words, key, { get: () => pair[Number(language.value === CHINESE)] });
  return words;
}

/** For English, which has plurals. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString(ENGLISH)} ${noun}${count === 1 ? "" : "s"}`;
}
