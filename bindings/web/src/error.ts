// In the order of jink_status, from its first error on.
const codes = [
  "argument",
  "order",
  "memory",
  "file",
  "format",
  "version",
  "limit",
  "unsupported",
  "system",
  "unknown-agent",
  "duplicate-agent",
  "full",
  "unwritten",
  "incompatible",
  "length",
  "index",
] as const;
const firstError = 2;

/** Each stands for the JINK_ERROR_... of the C API with the same name. */
export type ErrorCode = typeof codes[number];

/** What every call throws. The message is for people, and its wording may change. */
export class JinkError extends Error {
  override readonly name = "JinkError";

  constructor(readonly code: ErrorCode, message: string) {
    super(message);
  }

  /** @internal */
  static fromStatus(status: number, message: string): JinkError {
    return new JinkError(codes[status - firstError], message);
  }
}
