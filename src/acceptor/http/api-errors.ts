/** The codes of versions 2 and 3, each with the words that Nacos sends beside it. */
export const API_ERRORS = {
  missing: [10000, "parameter missing"],
  denied: [10001, "access denied"],
  invalid: [20002, "parameter validate error"],
  notFound: [20004, "resource not found"],
  conflict: [20005, "resource conflict"],
  weight: [21001, "weight error"],
  metadata: [21002, "instance metadata error"],
  noInstance: [21003, "instance not found"],
  badInstance: [21004, "instance error"],
  selector: [21006, "selector error"],
  serviceExists: [21007, "service already exist"],
  noService: [21008, "service not exist"],
  serviceInUse: [21009, "service delete failure"],
  badNamespace: [22000, "illegal namespace"],
  noNamespace: [22001, "namespace not exist"],
  namespaceExists: [22002, "namespace already exist"],
  other: [30000, "server error"],
  importNamespace: [100001, "namespace not exist"],
  importMetadata: [100002, "imported metadata is invalid"],
  importUnreadable: [100004, "failed to parse data"],
  importEmpty: [100005, "imported file data is empty"],
  nothingSelected: [100006, "no configuration selected"],
} as const;

export type ApiError = keyof typeof API_ERRORS;
