// The WebAssembly module: its functions, its memory and its errors.
import { JinkError } from "./error.js";

/** An address in the module's memory. 0 is null. */
export type Pointer = number;

/** A jink_status. */
type Status = number;

/** A C++ bool comes back as 0 or 1. */
type Flag = number;

/** JINK_NONE, as it comes back in a signed 32-bit result. */
export const none = -1;

const ok = 0;
const paused = 1;
const notSupported = 58; // WASI's ENOTSUP.

/** Those named jink_... are the C API, and the others are in exports.cpp. */
export interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  allocate(size: number): Pointer;
  release(memory: Pointer): void;
  last_error(): Pointer;
  last_message(): Pointer;
  error_status(error: Pointer): Status;
  is_tuned(): Flag;
  jink_version(): Pointer;

  load_model(bytes: Pointer, size: number): Pointer;
  jink_model_destroy(model: Pointer): void;
  jink_model_describe(model: Pointer): Pointer;
  jink_model_metadata_key(model: Pointer, index: number): Pointer;
  jink_model_metadata(model: Pointer, key: Pointer): Pointer;
  jink_model_input(model: Pointer, index: number): Pointer;
  jink_model_output(model: Pointer, index: number): Pointer;
  jink_model_length(model: Pointer, index: number): Pointer;
  jink_model_input_size(
    model: Pointer,
    index: number,
    lengths: Pointer,
    shape: Pointer,
  ): number;
  jink_model_output_size(
    model: Pointer,
    index: number,
    lengths: Pointer,
    shape: Pointer,
  ): number;
  model_fingerprint(info: Pointer): bigint;
  model_work(info: Pointer): bigint;

  tensor_name(info: Pointer): Pointer;
  tensor_type(info: Pointer): number;
  tensor_batching(info: Pointer): number;
  tensor_rank(info: Pointer): number;
  tensor_shape(info: Pointer): Pointer;
  tensor_state_partner(info: Pointer): number;
  tensor_noise(info: Pointer): Flag;
  tensor_kept(info: Pointer): Flag;
  tensor_varies(info: Pointer): Flag;
  tensor_computed(info: Pointer): Flag;

  length_name(info: Pointer): Pointer;
  length_min(info: Pointer): bigint;
  length_max(info: Pointer): bigint;
  length_computed(info: Pointer): Flag;

  create_runner(model: Pointer): Pointer;
  jink_runner_destroy(runner: Pointer): void;
  run_bytes(model: Pointer): number;
  start_run(
    run: Pointer,
    model: Pointer,
    rows: number,
    lengths: Pointer,
    rowLengths: Pointer,
  ): void;
  set_input(run: Pointer, index: number, data: Pointer, size: number): void;
  set_output(run: Pointer, index: number, data: Pointer, size: number): void;
  finish_run(
    runner: Pointer,
    run: Pointer,
    seed: bigint,
    keys: Pointer,
    ticks: Pointer,
    noiseOff: boolean,
  ): Status;

  create_crowd(
    model: Pointer,
    capacity: number,
    seed: bigint,
    noiseOff: boolean,
  ): Pointer;
  jink_crowd_destroy(crowd: Pointer): void;
  jink_crowd_reload(crowd: Pointer, model: Pointer, error: Pointer): Status;
  jink_crowd_add(crowd: Pointer, id: bigint, error: Pointer): Status;
  jink_crowd_remove(crowd: Pointer, id: bigint, error: Pointer): Status;
  jink_crowd_reset(crowd: Pointer, id: bigint, error: Pointer): Status;
  jink_crowd_ask(crowd: Pointer, id: bigint, error: Pointer): Status;
  jink_crowd_list(crowd: Pointer, ids: Pointer, capacity: number): number;
  jink_crowd_observe(
    crowd: Pointer,
    id: bigint,
    input: number,
    data: Pointer,
    size: number,
    error: Pointer,
  ): Status;
  jink_crowd_observe_shaped(
    crowd: Pointer,
    id: bigint,
    input: number,
    shape: Pointer,
    rank: number,
    data: Pointer,
    size: number,
    error: Pointer,
  ): Status;
  jink_crowd_run(crowd: Pointer, executor: Pointer, error: Pointer): Status;
  jink_crowd_output_size(
    crowd: Pointer,
    id: bigint,
    output: number,
    shape: Pointer,
  ): number;
  jink_crowd_read(
    crowd: Pointer,
    id: bigint,
    output: number,
    data: Pointer,
    size: number,
    error: Pointer,
  ): Status;
  jink_crowd_snapshot_bytes(crowd: Pointer, agents: number): number;
  jink_crowd_save(
    crowd: Pointer,
    bytes: Pointer,
    capacity: number,
    size: Pointer,
    error: Pointer,
  ): Status;
  jink_crowd_restore(
    crowd: Pointer,
    bytes: Pointer,
    size: number,
    error: Pointer,
  ): Status;

  create_scheduler(): Pointer;
  jink_scheduler_destroy(scheduler: Pointer): void;
  jink_scheduler_add(
    scheduler: Pointer,
    crowd: Pointer,
    error: Pointer,
  ): Status;
  jink_scheduler_remove(
    scheduler: Pointer,
    crowd: Pointer,
    error: Pointer,
  ): Status;
  jink_scheduler_run_for(
    scheduler: Pointer,
    time: bigint,
    executor: Pointer,
    report: Pointer,
    error: Pointer,
  ): Status;
  jink_scheduler_run_work(
    scheduler: Pointer,
    work: bigint,
    executor: Pointer,
    report: Pointer,
    error: Pointer,
  ): Status;
}

export class Native {
  readonly api: Exports;

  /** The jink_error that every call is given. */
  readonly error: Pointer;

  #bytes = new Uint8Array();
  #scratch = 0;
  #scratchSize = 0;

  static async instantiate(bytes: BufferSource): Promise<Native> {
    const imports = {
      clock_time_get(
        _clock: number,
        _precision: bigint,
        result: Pointer,
      ): number {
        new BigUint64Array(native.bytes.buffer, result, 1)[0] = BigInt(
          Math.round(performance.now() * 1e6),
        );
        return 0;
      },

      // The C library would print its last words through these.
      fd_write: () => notSupported,
      fd_seek: () => notSupported,
      fd_close: () => notSupported,
    };
    const { instance } = await WebAssembly.instantiate(bytes, {
      wasi_snapshot_preview1: imports,
    });
    const native: Native = new Native(instance.exports as unknown as Exports);
    return native;
  }

  private constructor(api: Exports) {
    this.api = api;
    api._initialize();
    this.error = api.last_error();
  }

  /** All of the memory. Any call that allocates may move it, which leaves earlier views empty. */
  get bytes(): Uint8Array {
    if (this.#bytes.length === 0) {
      this.#bytes = new Uint8Array(this.api.memory.buffer);
    }
    return this.#bytes;
  }

  /** Aligned for a cooked file. */
  allocate(size: number): Pointer {
    const memory = size < 2 ** 31 ? this.api.allocate(size) : 0;
    if (memory === 0) {
      throw new JinkError(
        "memory",
        `cannot allocate ${size} bytes within WebAssembly's 2 GiB`,
      );
    }
    return memory;
  }

  /** Memory that lasts until this is next called. */
  scratch(size: number): Pointer {
    if (size > this.#scratchSize || this.#scratch === 0) {
      const larger = this.allocate(size);
      this.api.release(this.#scratch);
      this.#scratch = larger;
      this.#scratchSize = size;
    }
    return this.#scratch;
  }

  text(start: Pointer): string {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(
      this.bytes.subarray(start, this.bytes.indexOf(0, start)),
    );
  }

  integers(start: Pointer, count: number): number[] {
    return Array.from(
      new BigInt64Array(this.bytes.buffer, start, count),
      Number,
    );
  }

  /** Throws the last error unless the call succeeded. Returns false where it paused. */
  check(status: Status): boolean {
    if (status !== ok && status !== paused) throw this.#lastError();
    return status === ok;
  }

  /** The same for a call that makes an object. */
  created(object: Pointer): Pointer {
    if (object === 0) throw this.#lastError();
    return object;
  }

  #lastError(): JinkError {
    return JinkError.fromStatus(
      this.api.error_status(this.error),
      this.text(this.api.last_message()),
    );
  }
}
