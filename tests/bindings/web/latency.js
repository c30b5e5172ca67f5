// Times each policy at one row, with its copies into and out of the module, in node or in a browser.
import { loadRuntime } from "jink";
import { cases, decode, readModel } from "./cases.js";

// The median in microseconds, over batches that are long enough for a browser's clock and short enough to be seldom
// interrupted.
function timeRuns(run) {
  const timeBatch = (count) => {
    const start = performance.now();
    for (let index = 0; index < count; ++index) run(index);
    return 1000 * (performance.now() - start);
  };
  for (const end = performance.now() + 500; performance.now() < end;) {
    timeBatch(3); // Until the JIT has optimized it.
  }
  const count = Math.ceil(
    300 * 10 /
      Math.max(Math.min(timeBatch(10), timeBatch(10), timeBatch(10)), 5),
  );
  const times = Array.from({ length: 301 }, () => timeBatch(count) / count);
  return times.sort((a, b) => a - b)[150];
}

export const policies = cases.filter(({ isPolicy }) => isPolicy).map((
  { name },
) => name);

export async function timePolicy(policy, options) {
  const model = (await loadRuntime(options)).loadModel(await readModel(policy));
  const runner = model.createRunner();
  const inputs = cases.find(({ name }) => name === policy).runs.map((run) =>
    decode(model.inputs, run.inputs)
  );
  const settings = { into: runner.run(inputs[0]) };
  return timeRuns((index) =>
    runner.run(inputs[index % inputs.length], settings)
  );
}
