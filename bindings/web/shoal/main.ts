// 400 fish, each an agent of one crowd, and a shark that follows the pointer. `?skip=600` starts 600 ticks in.
import { type Crowd, loadRuntime } from "jink";
import { height, type Point, Sea, width } from "./sea.js";
import { draw } from "./view.js";

const tickMilliseconds = 1000 / 60;
const senses = new Float32Array(12);
const steering = new Float32Array(2);

/** One tick. Returns how many milliseconds the policy took. */
function advance(sea: Sea, crowd: Crowd, target: Point | undefined): number {
  sea.fish.forEach((fish, id) => {
    sea.sense(fish, senses);
    crowd.observe(id, "senses", senses);
  });

  const start = performance.now();
  crowd.run();
  const cost = performance.now() - start;

  for (let id = 0; id < sea.fish.length; ++id) {
    crowd.read(id, "actions", steering);
    if (sea.moveFish(id, steering[0], steering[1])) crowd.reset(id); // A new fish remembers nothing.
  }
  sea.moveShark(target);
  return cost;
}

async function play(
  canvas: HTMLCanvasElement,
  caption: HTMLElement,
): Promise<void> {
  const jink = await loadRuntime();
  const model = jink.loadModel(
    await (await fetch("policy.jink")).arrayBuffer(),
  );
  const sea = new Sea();
  const crowd = model.createCrowd(sea.fish.length);
  sea.fish.forEach((_, id) => crowd.add(id));

  let target: Point | undefined;
  canvas.onpointermove = ({ offsetX, offsetY }) => {
    target = {
      x: offsetX * width / canvas.clientWidth,
      y: offsetY * height / canvas.clientHeight,
    };
  };
  canvas.onpointerleave = () => target = undefined;

  let meanCost = 0;
  const tick = (): void => {
    const cost = advance(sea, crowd, target);
    meanCost += (cost - meanCost) / Math.min(sea.tick, 120);
  };
  const skip = Number(new URLSearchParams(location.search).get("skip"));
  while (sea.tick < Math.min(skip, 3600)) tick();

  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  let due = 0;
  const frame = (now: number): void => {
    for (
      due = Math.max(due, now - 3 * tickMilliseconds);
      due <= now;
      due += tickMilliseconds
    ) tick();
    draw(pen, sea);
    caption.textContent =
      `${crowd.size} fish think in ${
        meanCost.toFixed(2)
      } ms on Jink's ${jink.isa} path. ` +
      `Blooms eaten: ${sea.grazed}. Fish caught: ${sea.caught}. The shark follows your pointer.`;
    requestAnimationFrame(frame);
  };
  frame(performance.now());
}

const caption = document.querySelector("p") as HTMLElement;
play(document.querySelector("canvas") as HTMLCanvasElement, caption).catch((
  error,
) => caption.textContent = `${error}`);
