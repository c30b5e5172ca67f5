import { elementCount, type Region, RunBuffers, shapeAt } from "./buffers.js";
import { JinkError } from "./error.js";
import type { Model } from "./model.js";
import type { Pointer } from "./native.js";
import {
  checkType,
  copy,
  indexOf,
  toCount,
  toUnsigned,
  type TypedArray,
  type Unsigned,
} from "./tensor.js";

/** Arrays by their tensors' names. Each holds one whole row after another. */
export type Tensors = Record<string, TypedArray>;

export interface RunOptions {
  /** 1 by default. */
  rows?: number;

  /** By name, for each of the model's lengths that is not computed. */
  lengths?: Record<string, number>;

  /**
   * Arrays to fill, for just the outputs that you need, so that the run makes no garbage. One may be longer than its
   * output, and a state's may be the array that is given as its input.
   */
  into?: Tensors;

  /** A row's random draws depend on the seed, its key and its tick alone. The seed is 0 by default. */
  seed?: Unsigned;

  /** One for each row. By default a key is the row's index, and a tick counts this runner's earlier runs. */
  keys?: BigUint64Array;
  ticks?: BigUint64Array;

  /** Makes each draw its distribution's centre, and each sampled choice the likeliest one. */
  noiseOff?: boolean;
}

function write(
  region: Region,
  name: string,
  data: TypedArray,
  rows: number,
): Pointer {
  if (data.length !== region.count) {
    throw new JinkError(
      "argument",
      `'${name}' has ${data.length} elements; with rows: ${rows} it needs ${region.count}`,
    );
  }
  copy(region.view, data);
  return region.start;
}

function writePerRow(
  region: Region,
  name: string,
  data: BigUint64Array | undefined,
): Pointer {
  if (data === undefined) return 0;
  if (!(data instanceof BigUint64Array)) {
    throw new JinkError("argument", `${name} must be a BigUint64Array`);
  }
  return write(region, name, data, region.count);
}

/** Runs a model. You carry any recurrent state from each run's outputs to the next one's inputs; a Crowd does that. */
export class Runner {
  readonly model: Model;
  #pointer: Pointer;
  #buffers: RunBuffers | undefined;
  #succeeded = false;

  /** @internal */
  constructor(model: Model) {
    this.model = model;
    this.#pointer = model.native.created(
      model.native.api.create_runner(model.pointer),
    );
    model.users.add(this);
  }

  /** Every input but noise is required. Returns `options.into` if there is one, and otherwise new arrays. */
  run(inputs: Tensors, options: RunOptions = {}): Tensors {
    if (this.#pointer === 0) {
      throw new JinkError("order", "the runner has been destroyed");
    }
    const { native } = this.model;
    this.#succeeded = false;
    const buffers = this.#buffersFor(
      toCount(options.rows ?? 1, "rows"),
      options.lengths,
    );
    this.#writeInputs(buffers, inputs);
    const seed = options.seed === undefined
      ? 0n
      : toUnsigned(options.seed, "the seed");
    const keys = writePerRow(buffers.keys, "keys", options.keys);
    const ticks = writePerRow(buffers.ticks, "ticks", options.ticks);
    native.check(
      native.api.finish_run(
        this.#pointer,
        buffers.run,
        seed,
        keys,
        ticks,
        options.noiseOff ?? false,
      ),
    );
    this.#succeeded = true;

    if (options.into !== undefined) return this.#fill(buffers, options.into);
    return Object.fromEntries(
      this.model.outputs.map((
        { name },
        index,
      ) => [name, this.#output(buffers, index).slice()]),
    );
  }

  /** The shape that one row of an output had in the last run. */
  shapeOf(output: string, row = 0): number[] {
    const buffers = this.#buffers;
    if (buffers === undefined || !this.#succeeded) {
      throw new JinkError("order", "the runner has no finished run");
    }
    if (toCount(row, "the row") >= buffers.rows) {
      throw new JinkError("argument", `the last run had no row ${row}`);
    }
    const count = this.model.lengths.length;
    const lengths = this.model.native.integers(
      buffers.rowLengths.start + 8 * row * count,
      count,
    );
    return shapeAt(
      this.model,
      "outputs",
      indexOf(this.model.outputs, output, "output"),
      lengths,
    );
  }

  destroy(): void {
    this.#buffers?.release();
    this.#buffers = undefined;
    this.model.native.api.jink_runner_destroy(this.#pointer);
    this.#pointer = 0;
    this.model.users.delete(this);
  }

  #buffersFor(
    rows: number,
    given: Record<string, number> | undefined,
  ): RunBuffers {
    const last = this.#buffers;
    if (
      last?.rows === rows && given === undefined && last.lengths.length === 0
    ) return last;

    for (const name in given) indexOf(this.model.lengths, name, "length");
    const lengths = this.model.lengths.map(({ name, min, max, computed }) => {
      const length = computed ? max : given?.[name];
      if (
        length !== undefined && Number.isInteger(length) && length >= min &&
        length <= max
      ) return length;
      throw new JinkError(
        "length",
        `the length '${name}' is ${
          length ?? "missing"
        }, and must be from ${min} to ${max}`,
      );
    });
    if (
      last?.rows === rows &&
      lengths.every((length, index) => length === last.lengths[index])
    ) return last;

    last?.release();
    this.#buffers = undefined;
    return this.#buffers = new RunBuffers(this.model, rows, lengths);
  }

  #writeInputs(buffers: RunBuffers, inputs: Tensors): void {
    const tensors = this.model.inputs;
    for (const name in inputs) indexOf(tensors, name, "input");
    for (let index = 0; index < tensors.length; ++index) {
      const tensor = tensors[index];
      const region = buffers.inputs[index];
      const data = inputs[tensor.name] as TypedArray | undefined;
      if (tensor.noise) {
        this.model.native.api.set_input(
          buffers.run,
          index,
          data ? region.start : 0,
          data ? region.size : 0,
        );
        if (!data) continue;
      }
      checkType(tensor, data);
      write(region, tensor.name, data, buffers.rows);
    }
  }

  #fill(buffers: RunBuffers, into: Tensors): Tensors {
    for (const name in into) {
      const index = indexOf(this.model.outputs, name, "output");
      const to = into[name];
      const from = this.#output(buffers, index);
      checkType(this.model.outputs[index], to);
      if (to.length < from.length) {
        throw new JinkError(
          "argument",
          `'${name}' has room for ${to.length} elements, and needs ${from.length}`,
        );
      }
      copy(to, from);
    }
    return into;
  }

  /** A view of the module's memory. It moves the rows of a computed output together, so call it once for each run. */
  #output(buffers: RunBuffers, index: number): TypedArray {
    const tensor = this.model.outputs[index];
    if (!tensor.computed) return buffers.outputs[index].view;
    const room = elementCount(tensor.shape);
    let end = 0;
    for (
      let row = 0;
      row < Math.min(buffers.rows, tensor.shared ? 1 : Infinity);
      ++row
    ) {
      const count = elementCount(this.shapeOf(tensor.name, row));
      buffers.outputs[index].view.copyWithin(
        end,
        row * room,
        row * room + count,
      );
      end += count;
    }
    return buffers.outputs[index].view.subarray(0, end);
  }
}
