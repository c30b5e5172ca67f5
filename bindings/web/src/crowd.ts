import { JinkError } from "./error.js";
import type { Model } from "./model.js";
import { type Native, none, type Pointer } from "./native.js";
import {
  arrayClasses,
  checkType,
  copy,
  indexOf,
  toCount,
  toUnsigned,
} from "./tensor.js";
import type { TypedArray, Unsigned } from "./tensor.js";

export interface CrowdOptions {
  /** An agent's noise depends on this, its id and how often it has run. 0 by default. */
  seed?: Unsigned;
  noiseOff?: boolean;
}

const toId = (id: Unsigned): bigint => toUnsigned(id, "an agent's id");

/**
 * Agents that share a model, each with its own recurrent state and noise. In each frame, `observe` for the agents that
 * should think, `run`, and `read` their actions.
 */
export class Crowd {
  readonly #native: Native;
  #model: Model;
  #pointer: Pointer;

  /** @internal */
  constructor(
    model: Model,
    capacity: number,
    { seed = 0, noiseOff = false }: CrowdOptions,
  ) {
    const { native } = model;
    this.#native = native;
    this.#model = model;
    this.#pointer = native.created(
      native.api.create_crowd(
        model.pointer,
        toCount(capacity, "the capacity"),
        toUnsigned(seed, "the seed"),
        noiseOff,
      ),
    );
    model.users.add(this);
  }

  get model(): Model {
    return this.#model;
  }

  /** The number of agents. */
  get size(): number {
    return this.#native.api.jink_crowd_list(this.pointer, 0, 0);
  }

  /** Ascending. */
  ids(): bigint[] {
    const count = this.size;
    const ids = this.#native.scratch(8 * count);
    this.#native.api.jink_crowd_list(this.pointer, ids, count);
    return Array.from(
      new BigUint64Array(this.#native.bytes.buffer, ids, count),
    );
  }

  /** A new agent's state is zero. */
  add(id: Unsigned): void {
    this.#native.check(
      this.#native.api.jink_crowd_add(
        this.pointer,
        toId(id),
        this.#native.error,
      ),
    );
  }

  remove(id: Unsigned): void {
    this.#native.check(
      this.#native.api.jink_crowd_remove(
        this.pointer,
        toId(id),
        this.#native.error,
      ),
    );
  }

  /** Zeroes the agent's state and forgets its actions, as for a new episode. */
  reset(id: Unsigned): void {
    this.#native.check(
      this.#native.api.jink_crowd_reset(
        this.pointer,
        toId(id),
        this.#native.error,
      ),
    );
  }

  /**
   * Writes one input, and asks for the agent to be run. It needs every input but state and noise. Where one axis of the
   * input varies, the array's length decides it. Where several do, give one row's `shape`.
   */
  observe(
    id: Unsigned,
    input: string,
    data: TypedArray,
    shape?: readonly number[],
  ): void {
    const native = this.#native;
    const { api, error } = native;
    const index = indexOf(this.#model.inputs, input, "input");
    const tensor = this.#model.inputs[index];
    checkType(tensor, data);
    const rank = shape?.length ?? 0;
    const extents = native.scratch(8 * rank + data.byteLength);
    const start = extents + 8 * rank;
    copy(
      new arrayClasses[tensor.type](native.bytes.buffer, start, data.length),
      data,
    );
    if (shape === undefined) {
      native.check(
        api.jink_crowd_observe(
          this.pointer,
          toId(id),
          index,
          start,
          data.byteLength,
          error,
        ),
      );
      return;
    }
    new BigInt64Array(native.bytes.buffer, extents, rank).set(
      shape.map((size) => BigInt(toCount(size, "an extent"))),
    );
    native.check(
      api.jink_crowd_observe_shaped(
        this.pointer,
        toId(id),
        index,
        extents,
        rank,
        start,
        data.byteLength,
        error,
      ),
    );
  }

  /** Asks without writing anything, for a model that has no observations. */
  ask(id: Unsigned): void {
    this.#native.check(
      this.#native.api.jink_crowd_ask(
        this.pointer,
        toId(id),
        this.#native.error,
      ),
    );
  }

  /** Runs every agent that has asked. If one cannot be answered, all the others are, and then this throws. */
  run(): void {
    this.#native.check(
      this.#native.api.jink_crowd_run(this.pointer, 0, this.#native.error),
    );
  }

  /** An output of the agent's latest run: a new array, or `into`, whose start it fills. */
  read(id: Unsigned, output: string): TypedArray;
  read<Into extends TypedArray>(id: Unsigned, output: string, into: Into): Into;
  read(id: Unsigned, output: string, into?: TypedArray): TypedArray {
    const native = this.#native;
    const agent = toId(id);
    const index = indexOf(this.#model.outputs, output, "output");
    const tensor = this.#model.outputs[index];
    const arrayClass = arrayClasses[tensor.type];

    // Where there is nothing to read, it is the read that says why.
    const size = Math.max(
      native.api.jink_crowd_output_size(this.pointer, agent, index, 0),
      0,
    );
    const start = native.scratch(size);
    native.check(
      native.api.jink_crowd_read(
        this.pointer,
        agent,
        index,
        start,
        size,
        native.error,
      ),
    );
    const view = new arrayClass(
      native.bytes.buffer,
      start,
      size / arrayClass.BYTES_PER_ELEMENT,
    );
    if (into === undefined) return view.slice();

    checkType(tensor, into);
    if (into.length < view.length) {
      throw new JinkError(
        "argument",
        `'${output}' has room for ${into.length} elements, and needs ${view.length}`,
      );
    }
    copy(into, view);
    return into;
  }

  /** The shape of what `read` gives. */
  shapeOf(id: Unsigned, output: string): number[] {
    const index = indexOf(this.#model.outputs, output, "output");
    const rank = this.#model.outputs[index].shape.length;
    const shape = this.#native.scratch(8 * rank);
    if (
      this.#native.api.jink_crowd_output_size(
        this.pointer,
        toId(id),
        index,
        shape,
      ) === none
    ) {
      throw new JinkError("order", `agent ${id} has no '${output}' to read`);
    }
    return this.#native.integers(shape, rank);
  }

  /** All that later frames depend on, for a save game or a rollback. The C API reads and writes the same format. */
  save(): Uint8Array {
    const native = this.#native;
    const capacity =
      native.api.jink_crowd_snapshot_bytes(this.pointer, this.size) >>> 0;
    const used = native.scratch(8 + capacity);
    const start = used + 8;
    native.check(
      native.api.jink_crowd_save(
        this.pointer,
        start,
        capacity,
        used,
        native.error,
      ),
    );
    return native.bytes.slice(
      start,
      start + new Uint32Array(native.bytes.buffer, used, 1)[0],
    );
  }

  /** Replaces all the agents by the snapshot's. */
  restore(snapshot: Uint8Array): void {
    if (!(snapshot instanceof Uint8Array)) {
      throw new JinkError("argument", "a snapshot must be a Uint8Array");
    }
    const native = this.#native;
    const start = native.scratch(snapshot.length);
    native.bytes.set(snapshot, start);
    native.check(
      native.api.jink_crowd_restore(
        this.pointer,
        start,
        snapshot.length,
        native.error,
      ),
    );
  }

  /** Swaps in a model with the same inputs, and keeps every agent. The old model may then be destroyed. */
  reload(model: Model): void {
    if (model.native !== this.#native) {
      throw new JinkError("argument", "the model belongs to another runtime");
    }
    this.#native.check(
      this.#native.api.jink_crowd_reload(
        this.pointer,
        model.pointer,
        this.#native.error,
      ),
    );
    this.#model.users.delete(this);
    this.#model = model;
    model.users.add(this);
  }

  /** Also takes the crowd off its scheduler. */
  destroy(): void {
    this.#native.api.jink_crowd_destroy(this.#pointer);
    this.#pointer = 0;
    this.#model.users.delete(this);
  }

  /** @internal */
  get pointer(): Pointer {
    if (this.#pointer === 0) {
      throw new JinkError("order", "the crowd has been destroyed");
    }
    return this.#pointer;
  }
}
