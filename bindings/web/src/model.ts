import { Crowd, type CrowdOptions } from "./crowd.js";
import { JinkError } from "./error.js";
import { type Native, none, type Pointer } from "./native.js";
import { Runner } from "./runner.js";
import { arrayClasses, type ElementType, type TensorInfo } from "./tensor.js";

/** A size that changes from run to run. */
export interface LengthInfo {
  readonly name: string;
  readonly min: number;
  readonly max: number;

  /** Whether the model finds it. Otherwise each run gives it. */
  readonly computed: boolean;
}

const batchingNone = 2; // JINK_BATCHING_NONE

/** What `get` gives for 0, 1, 2 and so on, up to the first null. */
function listUntilNull(get: (index: number) => Pointer): Pointer[] {
  const items = [];
  for (let item = get(0); item !== 0; item = get(items.length)) {
    items.push(item);
  }
  return items;
}

function describeTensor(
  native: Native,
  info: Pointer,
  partners: Pointer[],
): TensorInfo {
  const { api } = native;
  const partner = api.tensor_state_partner(info);
  return {
    name: native.text(api.tensor_name(info)),
    type: Object.keys(arrayClasses)[api.tensor_type(info)] as ElementType,
    shape: native.integers(api.tensor_shape(info), api.tensor_rank(info)),
    varies: api.tensor_varies(info) !== 0,
    computed: api.tensor_computed(info) !== 0,
    shared: api.tensor_batching(info) === batchingNone,
    statePartner: partner === none
      ? undefined
      : native.text(api.tensor_name(partners[partner])),
    kept: api.tensor_kept(info) !== 0,
    noise: api.tensor_noise(info) !== 0,
  };
}

/** A cooked file, checked and ready to run. The garbage collector cannot free its memory, so call `destroy`. */
export class Model {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly lengths: readonly LengthInfo[];
  readonly metadata: ReadonlyMap<string, string>;

  /** Equal fingerprints give equal output bits. It is the same in every browser, but not the same as on a desktop. */
  readonly fingerprint: bigint;

  /** What one row costs at most, for `Scheduler.runWork`. */
  readonly work: bigint;

  /** @internal The runners and crowds that must go before this does. */
  readonly users = new Set<{ destroy(): void }>();

  /** @internal */
  readonly native: Native;

  readonly #file: Pointer;
  #pointer: Pointer;

  /** @internal */
  constructor(native: Native, bytes: Uint8Array) {
    const { api } = native;
    this.native = native;
    this.#file = native.allocate(bytes.length);
    native.bytes.set(bytes, this.#file);
    const model = api.load_model(this.#file, bytes.length);
    if (model === 0) api.release(this.#file);
    this.#pointer = native.created(model);

    const inputs = listUntilNull((index) => api.jink_model_input(model, index));
    const outputs = listUntilNull((index) =>
      api.jink_model_output(model, index)
    );
    this.inputs = inputs.map((info) => describeTensor(native, info, outputs));
    this.outputs = outputs.map((info) => describeTensor(native, info, inputs));
    this.lengths = listUntilNull((index) => api.jink_model_length(model, index))
      .map((info) => ({
        name: native.text(api.length_name(info)),
        min: Number(api.length_min(info)),
        max: Number(api.length_max(info)),
        computed: api.length_computed(info) !== 0,
      }));
    const keys = listUntilNull((index) =>
      api.jink_model_metadata_key(model, index)
    );
    this.metadata = new Map(
      keys.map((
        key,
      ) => [
        native.text(key),
        native.text(api.jink_model_metadata(model, key)),
      ]),
    );
    this.fingerprint = BigInt.asUintN(
      64,
      api.model_fingerprint(api.jink_model_describe(model)),
    );
    this.work = api.model_work(api.jink_model_describe(model));
  }

  createRunner(): Runner {
    return new Runner(this);
  }

  /** Reserves all the memory for `capacity` agents. */
  createCrowd(capacity: number, options: CrowdOptions = {}): Crowd {
    return new Crowd(this, capacity, options);
  }

  /** Also destroys the model's runners and crowds. */
  destroy(): void {
    if (this.#pointer === 0) return;
    for (const user of this.users) user.destroy();
    this.native.api.jink_model_destroy(this.#pointer);
    this.native.api.release(this.#file);
    this.#pointer = 0;
  }

  /** @internal */
  get pointer(): Pointer {
    if (this.#pointer === 0) {
      throw new JinkError("order", "the model has been destroyed");
    }
    return this.#pointer;
  }
}
