import { begin, palette } from "./canvas.js";
import { duration } from "./format.js";

export const GRAPH_TICKS = 600;
const AXIS = 62;
const MARGIN = 8;

/** Draws a bar for each tick, the newest on the right. One that took longer than its period is red. */
export function drawTicks(canvas: HTMLCanvasElement, ticks: readonly number[], periodNs: number): void {
  const g = begin(canvas);
  if (!g) return;
  const colour = palette();
  const width = canvas.clientWidth - AXIS;
  const height = canvas.clientHeight - 2 * MARGIN;
  const longest = Math.max(100_000, ...ticks);
  const decade = 10 ** Math.floor(Math.log10(longest));
  const top = decade * ([1, 2, 5].find((step) => step * decade >= longest) ?? 10);
  g.textAlign = "right";
  g.textBaseline = "middle";
  for (const share of [0, 0.5, 1]) {
    const y = Math.round(MARGIN + height * (1 - share));
    g.fillStyle = colour("line");
    g.fillRect(AXIS, y, width, 1);
    g.fillStyle = colour("muted");
    g.fillText(duration(top * share), AXIS - 8, y);
  }
  const [within, over, step] = [colour("accent"), colour("bad"), width / GRAPH_TICKS];
  ticks.forEach((ns, i) => {
    const bar = Math.max(1, (height * ns) / top);
    g.fillStyle = ns > periodNs ? over : within;
    g.fillRect(AXIS + (GRAPH_TICKS - ticks.length + i) * step, MARGIN + height - bar, Math.max(step, 1), bar);
  });
}
