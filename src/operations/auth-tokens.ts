import { LRUCache } from "lru-cache";
import type { SigningKey } from "../model/access.js";
import { nacosKeyBytes } from "../model/nacos-key.js";

/** What a good signature vouches for. Whether the user and the key still stand is asked at each use. */
export interface TokenFacts {
  username: string;
  /** Unset in a token of Nacos's, which names only a user. */
  ours?: { version: number; keyId: string };
  expiresAtMs: number;
}

const ALGORITHM = "HS256";
/** Nacos chooses by the length of its key. */
const NACOS_ALGORITHMS = ["HS256", "HS384", "HS512"];
const LONGEST_TOKEN = 1024;
const REMEMBERED_BYTES = 32 * 2 ** 20;
const OVERHEAD_BYTES = 200;

const bytesOf = ({ secret }: SigningKey): Buffer => Buffer.from(secret, "base64");

function ourFacts(payload: Uint8Array, keyId: string): TokenFacts {
  const { sub, exp, ver } = JSON.parse(Buffer.from(payload).toString());
  return { username: sub, ours: { version: ver, keyId }, expiresAtMs: exp * 1000 };
}

/** Signs and verifies tokens. An SDK sends the same one for hours, so each is verified once. */
export class Tokens {
  readonly verified = new LRUCache<string, TokenFacts>({ maxSize: REMEMBERED_BYTES });

  constructor(private readonly nacosKey: string | undefined) {}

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
    const byUs = await compactVerify(
      token,
      ({ kid }) => bytesOf(keys.find(({ id }) => id === kid) ?? (keys[0] as SigningKey)),
      { algorithms: [ALGORITHM] },
    ).catch(() => undefined);
    const facts = byUs
      ? ourFacts(byUs.payload, byUs.protectedHeader.kid as string)
      : await this.nacosFacts(token);
    if (!facts) return undefined;
    // A copy, as a token cut from a request's text would keep all of that text alive.
    this.verified.set(Buffer.from(token).toString(), facts, { size: token.length + OVERHEAD_BYTES });
    return facts;
  }

  private async nacosFacts(token: string): Promise<TokenFacts | undefined> {
    if (!this.nacosKey) return undefined;
    const { jwtVerify } = await import("jose/jwt/verify");
    const options = { algorithms: NACOS_ALGORITHMS, requiredClaims: ["exp"] };
    const { sub, exp = 0 } =
      (await jwtVerify(token, nacosKeyBytes(this.nacosKey), options).catch(() => undefined))?.payload ?? {};
    return typeof sub === "string" ? { username: sub, expiresAtMs: exp * 1000 } : undefined;
  }
}
