// Draws the sea.
import {
  type Bloom,
  bloomRadius,
  height,
  type Sea,
  type Swimmer,
  width,
} from "./sea.js";

type Pen = CanvasRenderingContext2D;

function drawBloom(pen: Pen, bloom: Bloom, glowing: boolean): void {
  const radius = bloomRadius * (1.5 + bloom.food);
  const light = pen.createRadialGradient(
    bloom.x,
    bloom.y,
    0,
    bloom.x,
    bloom.y,
    radius,
  );
  light.addColorStop(0, `rgba(150, 255, 150, ${glowing ? 0.8 : 0.35})`);
  light.addColorStop(1, "rgba(150, 255, 150, 0)");
  pen.fillStyle = light;
  pen.fillRect(bloom.x - radius, bloom.y - radius, 2 * radius, 2 * radius);
}

/** The outline is one unit long with its nose along x. The tail bends into turns, and beats from side to side. */
function drawSwimmer(
  pen: Pen,
  swimmer: Swimmer,
  size: number,
  beat: number,
  colour: string,
): void {
  const bend = 0.12 * swimmer.turn + 0.05 * Math.sin(beat);
  const cos = Math.cos(swimmer.angle) * size;
  const sin = Math.sin(swimmer.angle) * size;
  pen.setTransform(cos, sin, -sin, cos, swimmer.x, swimmer.y);
  pen.beginPath();
  pen.moveTo(0.15, 0);
  pen.quadraticCurveTo(-0.05, 0.27, -0.65, bend + 0.02);
  pen.lineTo(-0.88, 1.6 * bend + 0.14);
  pen.lineTo(-0.79, 1.4 * bend);
  pen.lineTo(-0.88, 1.6 * bend - 0.14);
  pen.lineTo(-0.65, bend - 0.02);
  pen.quadraticCurveTo(-0.05, -0.27, 0.15, 0);
  pen.fillStyle = colour;
  pen.fill();
  pen.resetTransform();
}

export function draw(pen: Pen, sea: Sea): void {
  const water = pen.createLinearGradient(0, 0, 0, height);
  water.addColorStop(0, "#0e4a70");
  water.addColorStop(1, "#030c22");
  pen.fillStyle = water;
  pen.fillRect(0, 0, width, height);

  for (const bloom of sea.blooms) drawBloom(pen, bloom, sea.glowing);
  sea.fish.forEach((fish, index) => {
    const frightened = fish.speed > 2.9;
    const colour = frightened
      ? "#ffaa48"
      : `hsl(${190 + index % 30}, 100%, 68%)`;
    drawSwimmer(pen, fish, 20 + index % 8, 0.45 * sea.tick + index, colour);
  });
  drawSwimmer(pen, sea.shark, 120, 0.16 * sea.tick, "#b2c4d8");
}
