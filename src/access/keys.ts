import { randomBytes } from "node:crypto";
import type { SigningKey } from "../model/access.js";

export function generateKey(): SigningKey {
  return { id: randomBytes(6).toString("base64url"), secret: randomBytes(32).toString("base64") };
}
