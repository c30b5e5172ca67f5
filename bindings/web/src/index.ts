// Jink for browsers and node. docs/web.md is the manual.
//
//     const jink = await loadRuntime();
//     const model = jink.loadModel(await (await fetch("policy.jink")).arrayBuffer());
//     const { action } = model.createRunner().run({ observation: new Float32Array(12) });
import { JinkError } from "./error.js";
import { Model } from "./model.js";
import { Native } from "./native.js";
import { Scheduler } from "./scheduler.js";

export type { Crowd, CrowdOptions } from "./crowd.js";
export { type ErrorCode, JinkError } from "./error.js";
export type { LengthInfo, Model } from "./model.js";
export type { Runner, RunOptions, Tensors } from "./runner.js";
export type { Scheduler } from "./scheduler.js";
export type {
  ElementType,
  TensorInfo,
  TypedArray,
  Unsigned,
} from "./tensor.js";

export interface RuntimeOptions {
  /** Takes the slow path that a browser without relaxed SIMD takes. It gives the same bits. */
  portable?: boolean;

  /** Gives the bytes of one of the package's two modules. By default they are read from beside this script. */
  read?: (file: "jink.wasm" | "jink-portable.wasm") => Promise<BufferSource>;
}

/** One instance of the WebAssembly module. It runs on the thread that loaded it, so each web worker loads its own. */
export interface Runtime {
  readonly version: string;

  /** "wasm" where relaxed SIMD has a fused multiply-add, and otherwise "portable", which is several times slower. */
  readonly isa: "wasm" | "portable";

  /** Checks a cooked file. The model has its own copy of the bytes. */
  loadModel(bytes: BufferSource): Model;

  createScheduler(): Scheduler;
}

// The smallest module that uses f32x4.relaxed_madd: a header, then one type, one function and its code.
const relaxedSimdProbe = [
  [0x00, 0x61, 0x73, 0x6d, 0x01, 0x00, 0x00, 0x00],
  [0x01, 0x06, 0x01, 0x60, 0x01, 0x7b, 0x01, 0x7b],
  [0x03, 0x02, 0x01, 0x00],
  [
    0x0a,
    0x0d,
    0x01,
    0x0b,
    0x00,
    0x20,
    0x00,
    0x20,
    0x00,
    0x20,
    0x00,
    0xfd,
    0x85,
    0x02,
    0x0b,
  ],
];

async function readBesideScript(file: string): Promise<BufferSource> {
  // Bundlers find the files by these two literals.
  const url = file === "jink.wasm"
    ? new URL("./jink.wasm", import.meta.url)
    : new URL("./jink-portable.wasm", import.meta.url);
  if (url.protocol === "file:") {
    const files = "node:fs/promises";
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ files))
      .readFile(url);
  }
  const response = await fetch(url);
  if (!response.ok) {
    throw new JinkError(
      "file",
      `cannot fetch ${url}: status ${response.status}`,
    );
  }
  return response.arrayBuffer();
}

function toBytes(source: BufferSource): Uint8Array {
  if (ArrayBuffer.isView(source)) {
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  }
  if (typeof source?.byteLength === "number") return new Uint8Array(source);
  throw new JinkError(
    "argument",
    "a model is loaded from its bytes, as an ArrayBuffer or a typed array",
  );
}

export async function loadRuntime(
  { portable = false, read = readBesideScript }: RuntimeOptions = {},
): Promise<Runtime> {
  const hasRelaxedSimd = !portable &&
    WebAssembly.validate(Uint8Array.from(relaxedSimdProbe.flat()));
  const relaxed = hasRelaxedSimd
    ? await Native.instantiate(await read("jink.wasm"))
    : undefined;
  const native = relaxed?.api.is_tuned()
    ? relaxed
    : await Native.instantiate(await read("jink-portable.wasm"));
  return {
    version: native.text(native.api.jink_version()),
    isa: native.api.is_tuned() ? "wasm" : "portable",
    loadModel: (bytes) => new Model(native, toBytes(bytes)),
    createScheduler: () => new Scheduler(native),
  };
}
