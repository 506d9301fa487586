import { box, chance, glow, newPen, oval, polygon } from "./shapes.js";

const [WIDTH, HEIGHT, HORIZON] = [1600, 1000, 620];

/** The bay at sunset, behind the login. */
export function drawVista(): HTMLCanvasElement {
  const g = newPen(WIDTH, HEIGHT);
  const sky = g.createLinearGradient(0, 0, 0, HEIGHT);
  for (const [at, colour] of [[0, "#1d2b52"], [0.3, "#5b4f8a"], [0.5, "#e08a6d"], [0.62, "#f9cf8a"], [0.62, "#c98a7a"], [0.75, "#476189"], [1, "#1c3350"]] as const) {
    sky.addColorStop(at, colour);
  }
  g.fillStyle = sky;
  g.fillRect(0, 0, WIDTH, HEIGHT);
  for (let i = 0; i < 90; i++) oval(g, "#ffffffa0", chance(i, 1) * WIDTH, chance(i, 2) ** 2 * 340, 0.6 + chance(i, 3) * 1.2);
  glow(g, "#ffe3a3", 1180, HORIZON - 70, 300, 0.6);
  oval(g, "#fff1c9", 1180, HORIZON - 70, 56);
  for (let i = 0; i < 26; i++) {
    const width = 40 + chance(i, 4) * (90 + i * 5);
    box(g, "#ffe3a355", 1180 - width / 2 + (chance(i, 5) - 0.5) * 90, HORIZON + 8 + i * 10, width, 3, 2);
  }
  polygon(g, "#6a5585", 0, HORIZON, 0, 440, 170, 380, 330, 480, 480, 430, 760, 590, 920, HORIZON);
  polygon(g, "#6a5585", 1330, HORIZON, 1480, 530, WIDTH, 500, WIDTH, HORIZON);
  for (const [colour, cx, cy, rx, ry, size] of [["#2f4160", 60, 760, 620, 170, 60], ["#15262f", 120, 1060, 760, 230, 130], ["#15262f", 1650, 1060, 420, 200, 130]] as const) {
    oval(g, colour, cx, cy, rx, ry);
    for (let x = cx - rx * 0.8; x < cx + rx * 0.8; x += size * 0.36) {
      const foot = cy - ry * Math.sqrt(1 - ((x - cx) / rx) ** 2) + 12;
      const tall = size * (0.6 + chance(x, cy));
      for (const tier of [0, 0.28, 0.52]) polygon(g, colour, x - tall * 0.3 * (1 - tier), foot - tall * tier, x + tall * 0.3 * (1 - tier), foot - tall * tier, x, foot - tall * (tier + 0.55));
    }
  }
  return Object.assign(g.canvas, { ariaHidden: "true" });
}
