export type { Evaluation } from "./attestation.js";
export { isFinal, paginate, VerificationClient } from "./client.js";
export { ApiError, CountersignError, DigestMismatch, Unreachable } from "./errors.js";
export type * as wire from "./generated/wire.js";
export { parse, parseExact, stringify, WrittenNumber, workDigest } from "./json.js";
export type { CallOptions, Connection, KeyedOptions } from "./transport.js";
export {
  AgentRole,
  type Amount,
  type Job,
  type ListOptions,
  type PendingVerification,
  type Profile,
  type Receipt,
  VerifierAgent,
  type VerifierOptions,
} from "./verifier.js";
