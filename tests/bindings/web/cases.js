// Reads what make_cases.py wrote, in node or in a browser.

export const arrayClasses = {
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

async function read(name) {
  const url = new URL(`cases/${name}`, import.meta.url);
  if (url.protocol === "file:") {
    return (await import("node:fs/promises")).readFile(url);
  }
  return new Uint8Array(await (await fetch(url)).arrayBuffer());
}

export const readModel = (name) => read(`${name}.jink`);

export const cases = JSON.parse(
  new TextDecoder().decode(await read("cases.json")),
);

// The recorded arrays of these tensors, with their row repeated.
export function decode(tensors, recorded, rows = 1) {
  const arrays = {};
  for (
    const { name, type, shared } of tensors.filter(({ name }) =>
      name in recorded
    )
  ) {
    const bytes = Uint8Array.from(
      atob(recorded[name]).repeat(shared ? 1 : rows),
      (letter) => letter.charCodeAt(0),
    );
    arrays[name] = new arrayClasses[type](bytes.buffer);
  }
  return arrays;
}
