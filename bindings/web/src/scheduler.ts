import type { Crowd } from "./crowd.js";
import { JinkError } from "./error.js";
import type { Native, Pointer } from "./native.js";
import { toUnsigned, type Unsigned } from "./tensor.js";

/** Runs crowds within a frame's budget. The requests that have waited longest go first, and the rest wait on. */
export class Scheduler {
  readonly #native: Native;
  #pointer: Pointer;

  /** @internal */
  constructor(native: Native) {
    this.#native = native;
    this.#pointer = native.created(native.api.create_scheduler());
  }

  add(crowd: Crowd): void {
    this.#native.check(
      this.#native.api.jink_scheduler_add(
        this.#live,
        this.#own(crowd),
        this.#native.error,
      ),
    );
  }

  remove(crowd: Crowd): void {
    this.#native.check(
      this.#native.api.jink_scheduler_remove(
        this.#live,
        this.#own(crowd),
        this.#native.error,
      ),
    );
  }

  /** Does what fits in the time, and returns whether that was all. A browser's clock may be as coarse as 1 ms. */
  runFor(milliseconds: number): boolean {
    const time = toUnsigned(
      Math.ceil(milliseconds * 1e6),
      "the time in nanoseconds",
    );
    return this.#native.check(
      this.#native.api.jink_scheduler_run_for(
        this.#live,
        time,
        0,
        0,
        this.#native.error,
      ),
    );
  }

  /** The same with no clock, for lockstep games. A request costs up to its model's `work`. */
  runWork(work: Unsigned): boolean {
    const budget = toUnsigned(work, "the work");
    return this.#native.check(
      this.#native.api.jink_scheduler_run_work(
        this.#live,
        budget,
        0,
        0,
        this.#native.error,
      ),
    );
  }

  /** Its crowds live on. */
  destroy(): void {
    this.#native.api.jink_scheduler_destroy(this.#pointer);
    this.#pointer = 0;
  }

  get #live(): Pointer {
    if (this.#pointer === 0) {
      throw new JinkError("order", "the scheduler has been destroyed");
    }
    return this.#pointer;
  }

  #own(crowd: Crowd): Pointer {
    if (crowd.model.native !== this.#native) {
      throw new JinkError("argument", "the crowd belongs to another runtime");
    }
    return crowd.pointer;
  }
}
