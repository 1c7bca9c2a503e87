export const DEFAULT_NAMESPACE = "public";

/** SDKs spell the default namespace "" or "public", and a Java null that was joined into a URL reads "null". */
const DEFAULT_SPELLINGS = /^(?:\s*|public|null)$/i;

export function canonicalNamespace(spelling: string): string {
  return DEFAULT_SPELLINGS.test(spelling) ? DEFAULT_NAMESPACE : spelling;
}

export interface NamespaceLabel {
  name: string;
  description: string;
}

export interface Namespace extends NamespaceLabel {
  id: string;
  configCount: number;
  /** False for a namespace that holds configs though nobody created it, or it was since removed. */
  declared: boolean;
}
