// The rules that the shoal's policy was trained under, in pixels and ticks, as in examples/shoal/world.cpp. Fish graze
// on blooms, which they see only while these glow, and a shark hunts them. Nothing here knows about Jink.

export const width = 1280;
export const height = 720;
export const bloomRadius = 34;

export interface Point {
  x: number;
  y: number;
}

export interface Swimmer extends Point {
  angle: number;
  speed: number;
  turn: number;
}

export interface Bloom extends Point {
  food: number; // From 1 down to 0, when it grows again elsewhere.
}

const cruiseSpeed = 2.6;
const thrustSpeed = 1.6;

const clamp = (value: number, low: number, high: number): number =>
  Math.min(Math.max(value, low), high);
const distance = (a: Point, b: Point): number =>
  Math.max(Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2), 1e-6);

/** 1 at no distance, falling to 0 at `range`. */
const closeness = (apart: number, range: number): number =>
  Math.max(1 - apart / range, 0);

function nearest<Thing extends Point>(things: Thing[], place: Point): Thing {
  return things.reduce((best, thing) =>
    distance(thing, place) < distance(best, place) ? thing : best
  );
}

function swim(
  swimmer: Swimmer,
  turn: number,
  rate: number,
  speed: number,
): void {
  swimmer.turn = turn;
  swimmer.angle += Math.atan(rate * turn);
  swimmer.speed = 0.9 * swimmer.speed + 0.1 * speed;
  swimmer.x = clamp(
    swimmer.x + Math.cos(swimmer.angle) * swimmer.speed,
    0,
    width,
  );
  swimmer.y = clamp(
    swimmer.y + Math.sin(swimmer.angle) * swimmer.speed,
    0,
    height,
  );
}

export class Sea {
  #random = 1;
  readonly blooms = Array.from({ length: 5 }, () => this.#grow());
  readonly fish = Array.from(
    { length: 400 },
    () => this.#hatch(this.#draw() * width),
  );
  readonly shark: Swimmer = {
    x: width / 2,
    y: height / 2,
    angle: 0,
    speed: 0,
    turn: 0,
  };
  tick = 0;
  caught = 0;
  grazed = 0;

  get glowing(): boolean {
    return this.tick % 48 < 12;
  }

  /** Fills the policy's input: food, shark, wall, flow and spacing as the fish sees them, then its speed and turn. */
  sense(self: Swimmer, senses: Float32Array): void {
    const flow = { x: 0, y: 0 };
    const spacing = { x: 0, y: 0 };
    let neighbours = 1;
    for (const other of this.fish) {
      const apart = distance(self, other);
      if (other === self || apart > 60) continue;
      neighbours += 1;
      flow.x += Math.cos(other.angle);
      flow.y += Math.sin(other.angle);
      spacing.x += (self.x - other.x) / apart * 2 * closeness(apart, 38);
      spacing.y += (self.y - other.y) / apart * 2 * closeness(apart, 38);
    }

    const cos = Math.cos(self.angle);
    const sin = Math.sin(self.angle);
    const see = (at: number, x: number, y: number, scale: number): void => {
      senses[at] = (x * cos + y * sin) * scale;
      senses[at + 1] = (y * cos - x * sin) * scale;
    };
    const wall = (at: number, size: number): number =>
      closeness(at, 70) - closeness(size - at, 70);
    const bloom = nearest(this.blooms, self);
    const toShark = distance(this.shark, self);
    see(
      0,
      bloom.x - self.x,
      bloom.y - self.y,
      this.glowing ? 1 / distance(bloom, self) : 0,
    );
    see(
      2,
      this.shark.x - self.x,
      this.shark.y - self.y,
      closeness(toShark, 190) / toShark,
    );
    see(4, wall(self.x, width), wall(self.y, height), 1);
    see(6, flow.x, flow.y, 1 / neighbours);
    see(
      8,
      spacing.x,
      spacing.y,
      1 / Math.max(Math.hypot(spacing.x, spacing.y), 1),
    );
    senses[10] = (self.speed - cruiseSpeed) / thrustSpeed;
    senses[11] = self.turn;
  }

  /** Moves one fish by the policy's output. If the shark catches it, a new one takes its place, and this is true. */
  moveFish(index: number, turn: number, thrust: number): boolean {
    const fish = this.fish[index];
    swim(fish, turn, 0.13, cruiseSpeed + thrustSpeed * thrust);

    const bloom = nearest(this.blooms, fish);
    if (distance(bloom, fish) < bloomRadius) bloom.food -= 1 / 2000;
    if (bloom.food <= 0) {
      this.grazed += 1;
      Object.assign(bloom, this.#grow());
    }

    if (distance(this.shark, fish) >= 26) return false;
    this.caught += 1;
    this.fish[index] = this.#hatch(this.shark.x < width / 2 ? width : 0);
    return true;
  }

  /** Ends the tick. With no target, the shark hunts by itself. */
  moveShark(target: Point | undefined): void {
    const { shark } = this;
    target ??= nearest(this.fish, {
      x: (shark.x + width / 2) / 2,
      y: (shark.y + height / 2) / 2,
    });
    const off = Math.atan2(target.y - shark.y, target.x - shark.x) -
      shark.angle;
    const turn = Math.cos(off) > 0 ? Math.sin(off) : Math.sign(Math.sin(off));
    swim(shark, turn, 0.075, Math.min(distance(target, shark) / 20, 3.6));
    this.tick += 1;
  }

  #draw(): number {
    this.#random = (Math.imul(this.#random, 1664525) + 1013904223) >>> 0;
    return this.#random / 2 ** 32;
  }

  #grow(): Bloom {
    return {
      x: 120 + this.#draw() * (width - 240),
      y: 120 + this.#draw() * (height - 240),
      food: 1,
    };
  }

  #hatch(x: number): Swimmer {
    return {
      x,
      y: this.#draw() * height,
      angle: this.#draw() * 2 * Math.PI,
      speed: cruiseSpeed,
      turn: 0,
    };
  }
}
