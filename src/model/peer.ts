/** The versions of the cluster port's protocol that this release speaks. */
export const PROTOCOL_VERSIONS = { oldest: 1, newest: 1 };
