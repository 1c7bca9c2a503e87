/** RFC 7518 asks for this much, and Nacos signs with no less. */
export const SHORTEST_NACOS_KEY_BYTES = 32;

/**
 * Every key that Nacos, its container images or its manual have published holds this: `SecretKey0123456789…`,
 * the same in base64, and `ThisIsMyCustomSecretKey012345678` in base64. So do the shortened copies that tutorials have.
 */
const PUBLISHED = "SecretKey0123";
const MOST_ENCODINGS = 4;

/**
 * The bytes with which Nacos signs. It decodes base64 leniently: it drops other characters from both ends, and
 * takes an inner `=` for zero bits. Around 2.1 it takes any other text as it is.
 */
export function nacosKeyBytes(text: string): Buffer {
  const inner = text.replace(/^[^A-Za-z\d+/=]+|[^A-Za-z\d+/=]+$|[\r\n]/g, "");
  if (!/^[A-Za-z\d+/=]+$/.test(inner)) return Buffer.from(text);
  return Buffer.from(inner.replace(/==?$/, "").replaceAll("=", "A"), "base64");
}

/** Judged on the text, on each layer of base64 below it, and on its bytes encoded again. */
export function isPublishedNacosKey(text: string): boolean {
  let layer = text;
  for (let depth = 0; depth < MOST_ENCODINGS; depth++) {
    const bytes = nacosKeyBytes(layer);
    if (layer.includes(PUBLISHED) || bytes.toString("base64").includes(PUBLISHED)) return true;
    layer = bytes.toString("latin1");
  }
  return false;
}
