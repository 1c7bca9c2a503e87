import { generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryDirectory } from "./server.js";

/* Makes X.509 certificates (RFC 5280), so that no key is kept in the repository and none can expire. */

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(0x06, Buffer.from(hex, "hex"));
const ECDSA_WITH_SHA256 = sequence(oid("2a8648ce3d040302"));
const commonName = (name) => sequence(der(0x31, sequence(oid("550403"), der(0x0c, name))));
const IS_AUTHORITY = sequence(oid("551d13"), der(0x04, sequence(der(0x01, [0xff]))));
const forAddress = (ip) => sequence(oid("551d11"), der(0x04, sequence(der(0x87, ip.split(".").map(Number)))));
const inDays = (days) =>
  der(0x17, `${new Date(Date.now() + days * 86_400_000).toISOString().replace(/\D/g, "").slice(2, 14)}Z`);

function certificate(name, extension, issuer) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signed = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1], randomBytes(8)),
    ECDSA_WITH_SHA256,
    commonName(issuer?.name ?? name),
    sequence(inDays(-1), inDays(1)),
    commonName(name),
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(extension)),
  );
  const whole = sequence(
    signed,
    ECDSA_WITH_SHA256,
    der(0x03, [0], sign("sha256", signed, issuer?.key ?? privateKey)),
  );
  const lines = whole.toString("base64").match(/.{1,64}/g);
  return {
    name,
    cert: ["-----BEGIN CERTIFICATE-----", ...lines, "-----END CERTIFICATE-----", ""].join("\n"),
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
  };
}

/** `issue` gives `cert`, `key` and `ca` in PEM, and as `options` the settings that name them as files. */
export function createAuthority() {
  const authority = certificate(`authority ${randomBytes(4).toString("hex")}`, IS_AUTHORITY);
  return {
    ca: authority.cert,
    issue(name, ip = "127.0.0.1") {
      const { cert, key } = certificate(name, forAddress(ip), authority);
      const folder = temporaryDirectory();
      const save = (file, text) => writeFileSync(join(folder, file), text) ?? join(folder, file);
      const options = {
        tlsCert: save("cert.pem", cert),
        tlsKey: save("key.pem", key),
        tlsCa: save("ca.pem", authority.cert),
      };
      return { cert, key, ca: authority.cert, options };
    },
  };
}
