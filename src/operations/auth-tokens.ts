import { LRUCache } from "lru-cache";
import type { SigningKey } from "../model/access.js";

/** What a good signature vouches for. Whether the user and the key still stand is asked at each use. */
export interface TokenFacts {
  username: string;
  version: number;
  keyId: string;
  expiresAtMs: number;
}

const ALGORITHM = "HS256";
const LONGEST_TOKEN = 1024;
const REMEMBERED_BYTES = 32 * 2 ** 20;
const OVERHEAD_BYTES = 200;

const bytesOf = ({ secret }: SigningKey): Buffer => Buffer.from(secret, "base64");

/** Signs and verifies tokens. An SDK sends the same one for hours, so each is verified once. */
export class Tokens {
  readonly verified = new LRUCache<string, TokenFacts>({ maxSize: REMEMBERED_BYTES });

  async sign(username: string, version: number, key: SigningKey, expiresAtMs: number): Promise<string> {
    const { SignJWT } = await import("jose/jwt/sign");
    return new SignJWT({ sub: username, exp: Math.ceil(expiresAtMs / 1000), ver: version })
      .setProtectedHeader({ alg: ALGORITHM, kid: key.id })
      .sign(bytesOf(key));
  }

  /** Undefined for anything that none of the keys signed. */
  async verify(token: string, keys: readonly SigningKey[]): Promise<TokenFacts | undefined> {
    if (token.length > LONGEST_TOKEN) return undefined;
    const { compactVerify } = await import("jose/jws/compact/verify");
    const signed = await compactVerify(
      token,
      ({ kid }) => bytesOf(keys.find(({ id }) => id === kid) ?? (keys[0] as SigningKey)),
      { algorithms: [ALGORITHM] },
    ).catch(() => undefined);
    if (!signed) return undefined;
    const { sub, exp, ver } = JSON.parse(Buffer.from(signed.payload).toString());
    const facts = {
      username: sub,
      version: ver,
      keyId: signed.protectedHeader.kid as string,
      expiresAtMs: exp * 1000,
    };
    // A copy, as a token cut from a request's text would keep all of that text alive.
    this.verified.set(Buffer.from(token).toString(), facts, { size: token.length + OVERHEAD_BYTES });
    return facts;
  }
}
