export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Users' text goes in the fields, never in the message, so that it cannot forge a line. */
export type LogFields = Record<string, string | number | boolean | undefined>;

export type Log = Record<Exclude<LogLevel, "silent">, (fields: LogFields, message: string) => void>;
