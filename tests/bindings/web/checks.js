// The package's tests, which run unchanged in node and in a browser. Each is given both of the runtime's paths.
import { JinkError, loadRuntime } from "jink";
import { arrayClasses, cases, decode, readModel } from "./cases.js";

function expect(condition, what) {
  if (!condition) throw new Error(what);
}

// Object.is tells the two zeros apart, and takes all NaNs as one.
function expectSame(found, expected, what) {
  expect(
    found.length === expected.length,
    `${what} has ${found.length} elements, and not ${expected.length}`,
  );
  const at = Array.from(found).findIndex((value, index) =>
    !Object.is(value, expected[index])
  );
  expect(at < 0, `${what}[${at}] is ${found[at]}, and not ${expected[at]}`);
}

function expectError(code, words, action) {
  try {
    action();
  } catch (error) {
    return expect(
      error instanceof JinkError && error.code === code &&
        error.message.includes(words),
      `${error.code}: ${error}`,
    );
  }
  throw new Error(`there was no error about ${words}`);
}

// Some of the hashed set's long products underflow, which is the one way in which WebAssembly may differ.
function flushDenormals(floats) {
  const leastNormal = floats instanceof Float64Array ? 2 ** -1022 : 2 ** -126;
  floats.forEach((value, at) =>
    floats[at] = Math.abs(value) < leastNormal ? 0 * value : value
  );
}

const load = async (jink, name) => jink.loadModel(await readModel(name));
const senses = (value) => new Float32Array(12).fill(value);

// Each row has floats of one kind: zeros and denormals, tiny, any exponent, or ties.
function hostileInputs(model, recorded) {
  let state = 1;
  const random = () =>
    (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32 - 0.5;
  const kinds = [
    () => random() < 0 ? 0 : random() * 2 ** -126,
    () => random() * 2 ** -120,
    () => random() * 2 ** (160 * random()),
    () => Math.round(12 * random()) / 2,
  ];
  const inputs = decode(model.inputs, recorded, kinds.length);
  for (
    const { name } of model.inputs.filter(({ name, type, shared }) =>
      name in inputs && type === "f32" && !shared
    )
  ) {
    const data = inputs[name];
    data.forEach((_, at) =>
      data[at] = kinds[Math.floor(at * kinds.length / data.length)]()
    );
  }
  return { inputs, rows: kinds.length };
}

const checks = {
  async "every model gives the native bits, alone and in every position of a batch"(
    jink,
  ) {
    expect(cases.length > 1, "there are no cases");
    for (const { name, isPolicy, runs, fingerprint } of cases) {
      const model = await load(jink, name);
      expect(
        model.fingerprint !== BigInt(`0x${fingerprint}`),
        `${name} claims the native fingerprint`,
      );
      const runner = model.createRunner();
      runs.forEach(({ seed, inputs, outputs }, index) => {
        const rows = [1, 2, 11][index];
        const zeros = new BigUint64Array(rows);
        const found = runner.run(decode(model.inputs, inputs, rows), {
          rows,
          seed,
          keys: zeros,
          ticks: zeros,
        });
        const expected = decode(model.outputs, outputs, rows);
        for (const output of model.outputs) {
          if (!isPolicy && ["f32", "f64"].includes(output.type)) {
            flushDenormals(found[output.name]);
          }
          expectSame(
            found[output.name],
            expected[output.name],
            `${name}: ${output.name}`,
          );
        }
      });
      model.destroy();
    }
  },

  async "both paths agree on denormals and ties, and a row alone agrees with a batch"(
    jink,
    other,
  ) {
    for (const { name, runs } of cases) {
      const [model, twin] = [await load(jink, name), await load(other, name)];
      expect(
        model.fingerprint === twin.fingerprint,
        `${name} has two fingerprints`,
      );
      const { inputs, rows } = hostileInputs(model, runs[0].inputs);
      const batch = model.createRunner().run(inputs, { rows });
      const rowOf = (arrays, { name, shared }, row) => {
        const size = arrays[name].length / rows;
        return shared
          ? arrays[name]
          : arrays[name].subarray(row * size, (row + 1) * size);
      };
      for (let row = 0; row < rows; ++row) {
        const given = model.inputs.filter((input) => input.name in inputs).map((
          input,
        ) => [input.name, rowOf(inputs, input, row)]);
        const alone = twin.createRunner().run(Object.fromEntries(given), {
          keys: BigUint64Array.of(BigInt(row)),
        });
        for (const output of model.outputs.filter(({ shared }) => !shared)) {
          expectSame(
            alone[output.name],
            rowOf(batch, output, row),
            `${name}, row ${row}: ${output.name}`,
          );
        }
      }
      model.destroy();
      twin.destroy();
    }
  },

  async "a multiply-add is rounded once, where double precision lands on a tie"(
    jink,
  ) {
    const runner = (await load(jink, "multiply_add")).createRunner();
    const factor = 1 + 2 ** -12;
    const denormal = (2 ** 22 + 1) * 2 ** -149;
    const rows = [[2 ** -80, factor, 0], [-(2 ** -80), factor, 0], [
      denormal,
      0,
      2 ** -120 - 2 ** -143,
    ]];
    const { y } = runner.run({ x: Float32Array.from(rows.flat()) }, {
      rows: rows.length,
    });
    expectSame(y, [1 + 2 ** -11 + 2 ** -23, 1 + 2 ** -11, denormal], "y");
  },

  async "a run takes lengths, and gives the shapes that it computed"(jink) {
    const frames = await load(jink, "frames");
    expectSame(
      Object.values(frames.lengths[0]),
      ["T", 1, 8, false],
      "the length",
    );
    const runner = frames.createRunner();
    const x = Float32Array.of(1, 2, 3, 4, 5, 6, 7, 8);
    expectSame(
      runner.run({ x }, { lengths: { T: 4 } }).total,
      [16, 20],
      "total",
    );
    expectSame(runner.run({ x }, { rows: 2, lengths: { T: 2 } }).total, [
      4,
      6,
      12,
      14,
    ], "total");
    expectSame(runner.shapeOf("y", 1), [1, 2, 2], "the shape");
    expectError("length", "'T' is missing", () => runner.run({ x }));
    expectError(
      "length",
      "from 1 to 8",
      () => runner.run({ x }, { lengths: { T: 9 } }),
    );

    const crowd = frames.createCrowd(2);
    for (const id of [1, 3]) crowd.add(id);
    crowd.observe(1, "x", x.subarray(0, 2));
    crowd.observe(3, "x", x.subarray(0, 6), [1, 3, 2]);
    crowd.run();
    expectSame([...crowd.read(1, "y"), ...crowd.read(3, "total")], [
      -1,
      -2,
      9,
      12,
    ], "the actions");
    expectSame(crowd.shapeOf(3, "y"), [1, 3, 2], "the agent's shape");

    const finder = (await load(jink, "nonzero")).createRunner();
    expectSame(
      finder.run({ x: Float32Array.of(0, 5, 0, 0, 1, 0, 1, 1) }, { rows: 2 })
        .places,
      [1n, 0n, 2n, 3n],
      "places",
    );
    expectSame(finder.shapeOf("places", 1), [1, 3], "the computed shape");
  },

  async "a crowd carries state as a runner's host does, and replays from a snapshot"(
    jink,
  ) {
    const model = await load(jink, "shoal");
    const [runner, crowd, scheduler] = [
      model.createRunner(),
      model.createCrowd(3),
      jink.createScheduler(),
    ];
    const ids = [7, 2n ** 64n - 1n];
    ids.forEach((id) => crowd.add(id));
    expectSame(crowd.ids(), ids.map(BigInt), "the ids");
    scheduler.add(crowd);
    const observe = (value) =>
      ids.forEach((id) => crowd.observe(id, "senses", senses(value)));

    const into = {
      actions: new Float32Array(2),
      recurrent_out: new Float32Array(32),
    };
    for (const value of [0.1, -0.4, 0.3]) {
      runner.run({ senses: senses(value), recurrent_in: into.recurrent_out }, {
        into,
      });
      observe(value);
      expect(
        !scheduler.runWork(model.work),
        "one row's work answered two agents",
      );
      while (!scheduler.runFor(1));
      expectSame(crowd.read(ids[1], "actions"), into.actions, "the action");
    }

    const snapshot = crowd.save();
    const nextAction =
      () => (observe(0.5), crowd.run(), crowd.read(7, "actions"));
    const first = nextAction();
    expect(nextAction()[0] !== first[0], "the policy has no memory");
    crowd.reload(await load(jink, "shoal"));
    model.destroy();
    crowd.restore(snapshot);
    expectSame(nextAction(), first, "the replayed action");
  },

  async "a runner works on after the memory has grown"(jink) {
    const model = await load(jink, "lookup");
    const runner = model.createRunner();
    const run = () => runner.run({ token: BigInt64Array.of(1n) }).y;
    const before = run();
    (await load(jink, "shoal")).createCrowd(200_000).destroy();
    expectSame([...before, ...run()], [3, 4, 3, 4], "y");
  },

  async "bad input gives an error that names the cause"(jink) {
    const bytes = await readModel("lookup");
    expectError(
      "format",
      "cut short",
      () => jink.loadModel(bytes.subarray(0, 200)),
    );
    expectError("format", "", () => jink.loadModel(new ArrayBuffer(0)));
    expectError("argument", "bytes", () => jink.loadModel("lookup.jink"));

    const model = jink.loadModel(bytes);
    const runner = model.createRunner();
    const token = BigInt64Array.of(2n);
    expectError("argument", "'token' is missing", () => runner.run({}));
    expectError(
      "argument",
      "no input 'tokens'; it has 'token'",
      () => runner.run({ tokens: token }),
    );
    expectError(
      "argument",
      "use BigInt64Array",
      () => runner.run({ token: [2] }),
    );
    expectError(
      "argument",
      "it needs 2",
      () => runner.run({ token }, { rows: 2 }),
    );
    expectError(
      "argument",
      "rows is 1.5",
      () => runner.run({ token }, { rows: 1.5 }),
    );
    expectError(
      "argument",
      "room for 1",
      () => runner.run({ token }, { into: { y: new arrayClasses.f32(1) } }),
    );
    expectError(
      "memory",
      "2 GiB",
      () => runner.run({ token }, { rows: 2 ** 30 }),
    );
    expectError(
      "index",
      "token",
      () => runner.run({ token: BigInt64Array.of(3n) }),
    );
    expectSame(runner.run({ token }).y, [5, 6], "y");

    const crowd = model.createCrowd(1);
    crowd.add(1);
    expectError("full", "", () => crowd.add(2));
    expectError("argument", "id is -1", () => crowd.add(-1));
    expectError("unknown-agent", "", () => crowd.read(2, "y"));
    expectError("order", "", () => crowd.read(1, "y"));
    expectError("format", "", () => crowd.restore(bytes));
    model.destroy();
    expectError("order", "destroyed", () => runner.run({ token }));
    expectError("order", "destroyed", () => crowd.run());
  },
};

// One line for each check on each path. A line starts with "ok" if the check passed.
export async function runChecks() {
  const paths = [await loadRuntime(), await loadRuntime({ portable: true })];
  expectSame(paths.map(({ isa }) => isa), ["wasm", "portable"], "the paths");
  const lines = [];
  for (const [name, check] of Object.entries(checks)) {
    for (const [jink, other] of [paths, paths.toReversed()]) {
      const failure = await check(jink, other).then(
        () => undefined,
        (error) => error.stack,
      );
      lines.push(
        failure === undefined
          ? `ok      ${jink.isa}: ${name}`
          : `FAILED  ${jink.isa}: ${name}\n${failure}`,
      );
    }
  }
  return lines;
}
