export { hashPassword, isPassword } from "../src/node/access-hashing.js";
