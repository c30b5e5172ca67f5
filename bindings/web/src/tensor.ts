// What a model's inputs and outputs are, and the checks on values that are about to cross into WebAssembly, which would
// wrap or truncate them in silence.
import { JinkError } from "./error.js";

/** JavaScript has no arrays of halves or of booleans, so f16 is given as its bits, and bool as 0 or 1. */
export type ElementType =
  | "f32"
  | "f16"
  | "f64"
  | "bool"
  | "i8"
  | "u8"
  | "i16"
  | "u16"
  | "i32"
  | "u32"
  | "i64"
  | "u64";

export type TypedArray =
  | Float32Array
  | Float64Array
  | Int8Array
  | Uint8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array;

/** A whole number from 0 to 2^64 - 1, such as an agent's id or a seed. */
export type Unsigned = number | bigint;

export interface TensorInfo {
  readonly name: string;
  readonly type: ElementType;

  /** Of one row. Where it `varies` with the model's lengths, this is the largest that it can be. */
  readonly shape: readonly number[];
  readonly varies: boolean;

  /** Whether the model itself decides this output's shape, for each row. */
  readonly computed: boolean;

  /** Whether one row serves all the rows of a run, as with a sample rate. */
  readonly shared: boolean;

  /** For recurrent state: the name of the output that gives this input's next value, or the reverse. */
  readonly statePartner: string | undefined;

  /** State whose layout is Jink's own. All zeros is a fresh start. */
  readonly kept: boolean;

  /** An input that Jink draws, if a run leaves it out. */
  readonly noise: boolean;
}

interface ArrayClass {
  new (buffer: ArrayBufferLike, start: number, length: number): TypedArray;
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
}

/** @internal In the order of jink_type. */
export const arrayClasses: Record<ElementType, ArrayClass> = {
  f32: Float32Array,
  f16: Uint16Array,
  f64: Float64Array,
  bool: Uint8Array,
  i8: Int8Array,
  u8: Uint8Array,
  i16: Int16Array,
  u16: Uint16Array,
  i32: Int32Array,
  u32: Uint32Array,
  i64: BigInt64Array,
  u64: BigUint64Array,
};

/** @internal By name, since an array from another frame has another class. */
export function checkType(
  tensor: TensorInfo,
  data: TypedArray | undefined,
): asserts data is TypedArray {
  const expected = arrayClasses[tensor.type];
  if (
    data instanceof expected || data?.[Symbol.toStringTag] === expected.name
  ) return;
  const given = data === undefined
    ? "is missing"
    : `is given as ${Object(data).constructor?.name}`;
  throw new JinkError(
    "argument",
    `'${tensor.name}' ${given}; its type is ${tensor.type}, so use ${expected.name}`,
  );
}

/** @internal Both arrays have the same class. */
export function copy(to: TypedArray, from: TypedArray): void {
  (to as Float32Array).set(from as Float32Array);
}

/** @internal */
export function toUnsigned(value: Unsigned, what: string): bigint {
  if (
    typeof value === "bigint"
      ? BigInt.asUintN(64, value) === value
      : Number.isSafeInteger(value) && value >= 0
  ) {
    return BigInt(value);
  }
  throw new JinkError(
    "argument",
    `${what} is ${value}, and must be a whole number from 0 to 2^64 - 1`,
  );
}

/** @internal */
export function toCount(value: number, what: string): number {
  if (Number.isInteger(value) && value >= 0 && value < 2 ** 31) return value;
  throw new JinkError(
    "argument",
    `${what} is ${value}, and must be a whole number from 0 to 2^31 - 1`,
  );
}

/** @internal */
export function indexOf(
  tensors: readonly { name: string }[],
  name: string,
  kind: string,
): number {
  for (let index = 0; index < tensors.length; ++index) {
    if (tensors[index].name === name) return index;
  }
  const names = tensors.map((tensor) => `'${tensor.name}'`).join(", ");
  throw new JinkError(
    "argument",
    `the model has no ${kind} '${name}'; it has ${names || "none"}`,
  );
}
