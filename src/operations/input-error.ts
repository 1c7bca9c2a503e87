import type { z } from "zod";
import { ServerError } from "../base/errors.js";

/** A request that its operation's schema refuses. Each protocol has its own codes for the three problems. */
export class InputError extends ServerError {
  readonly field: string;
  readonly problem: "missing" | "wrong-type" | "bad-value";

  /** The issue must have been reported with its input. */
  constructor(issue: z.core.$ZodIssue) {
    const field = issue.path.join(".");
    const missing = issue.input === undefined || issue.input === null || issue.input === "";
    const wrongType = !missing && issue.code === "invalid_type";
    const complaint = missing
      ? "is required"
      : wrongType
        ? `must be of type ${issue.expected}`
        : issue.message;
    super("invalid", `${field} ${complaint}`);
    this.field = field;
    this.problem = missing ? "missing" : wrongType ? "wrong-type" : "bad-value";
  }
}
