// A run's arrays inside the module's memory. They are laid out for one number of rows and one set of lengths, and a
// runner keeps them while those stay the same, so that the usual run only copies and calls.
import { JinkError } from "./error.js";
import type { Model } from "./model.js";
import { none, type Pointer } from "./native.js";
import {
  arrayClasses,
  type ElementType,
  indexOf,
  type TensorInfo,
  type TypedArray,
} from "./tensor.js";

/** A stretch of the module's memory. Its view is made again after the memory has moved. */
export class Region {
  readonly size: number;
  #view: TypedArray | undefined;

  constructor(
    readonly model: Model,
    readonly type: ElementType,
    readonly start: Pointer,
    readonly count: number,
  ) {
    this.size = count * arrayClasses[type].BYTES_PER_ELEMENT;
  }

  get view(): TypedArray {
    if (this.#view?.length !== this.count) {
      this.#view = new arrayClasses[this.type](
        this.model.native.bytes.buffer,
        this.start,
        this.count,
      );
    }
    return this.#view;
  }
}

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((count, extent) => count * extent, 1);
}

/** One row's shape, where `lengths` has an entry for each of the model's. */
export function shapeAt(
  model: Model,
  side: "inputs" | "outputs",
  index: number,
  lengths: readonly number[],
): number[] {
  const tensor = model[side][index];
  if (!tensor.varies) return [...tensor.shape];
  const { native } = model;
  const given = native.scratch(8 * (lengths.length + tensor.shape.length));
  const shape = given + 8 * lengths.length;
  new BigInt64Array(native.bytes.buffer, given, lengths.length).set(
    lengths.map(BigInt),
  );
  const measure = side === "inputs"
    ? native.api.jink_model_input_size
    : native.api.jink_model_output_size;
  if (measure(model.pointer, index, given, shape) === none) {
    throw new JinkError(
      "length",
      `the lengths give '${tensor.name}' no valid shape`,
    );
  }
  return native.integers(shape, tensor.shape.length);
}

export class RunBuffers {
  readonly run: Pointer; // A jink_run.
  readonly inputs: Region[];
  readonly outputs: Region[];
  readonly keys: Region;
  readonly ticks: Region;
  readonly rowLengths: Region;

  readonly #blocks: Pointer[] = [];

  constructor(
    readonly model: Model,
    readonly rows: number,
    readonly lengths: readonly number[],
  ) {
    const { api } = model.native;
    const room = (tensor: TensorInfo, shape: readonly number[]) =>
      this.#take(tensor.type, elementCount(shape) * (tensor.shared ? 1 : rows));
    try {
      this.inputs = model.inputs.map((tensor, index) =>
        room(tensor, shapeAt(model, "inputs", index, lengths))
      );

      // Kept state is updated in place, and a computed output needs room for its largest shape.
      this.outputs = model.outputs.map((tensor, index) =>
        tensor.kept && tensor.statePartner !== undefined
          ? this.inputs[indexOf(model.inputs, tensor.statePartner, "input")]
          : room(
            tensor,
            tensor.computed
              ? tensor.shape
              : shapeAt(model, "outputs", index, lengths),
          )
      );
      this.keys = this.#take("u64", rows);
      this.ticks = this.#take("u64", rows);
      this.rowLengths = this.#take("i64", rows * lengths.length);
      const given = this.#take("i64", lengths.length);
      (given.view as BigInt64Array).set(lengths.map(BigInt));

      this.run = this.#take("u8", api.run_bytes(model.pointer)).start;
      api.start_run(
        this.run,
        model.pointer,
        rows,
        given.start,
        this.rowLengths.start,
      );
      this.inputs.forEach(({ start, size }, index) =>
        api.set_input(this.run, index, start, size)
      );
      this.outputs.forEach(({ start, size }, index) =>
        api.set_output(this.run, index, start, size)
      );
    } catch (error) {
      this.release();
      throw error;
    }
  }

  release(): void {
    for (const block of this.#blocks.splice(0)) {
      this.model.native.api.release(block);
    }
  }

  #take(type: ElementType, count: number): Region {
    const start = this.model.native.allocate(
      count * arrayClasses[type].BYTES_PER_ELEMENT,
    );
    this.#blocks.push(start);
    return new Region(this.model, type, start, count);
  }
}
