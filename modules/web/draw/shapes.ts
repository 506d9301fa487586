// Everything is drawn in cells: the canvas is scaled so that 1 is a cell's width.

export type Pen = CanvasRenderingContext2D;

export const TURN = 2 * Math.PI;
export const SHADOW = "#10202a38";
export const TEAMS: Partial<Record<string, string>> = { red: "#e8604f", blue: "#4f9be8" };

/** A number from 0 to 1 that is always the same for the same arguments, so that scenery stays where it is. */
export function chance(x: number, y: number, salt = 0): number {
  let n = Math.imul(x | 0, 374761393) ^ Math.imul(y | 0, 668265263) ^ Math.imul(salt + 1, 1274126177);
  n = Math.imul(n ^ (n >>> 13), 1103515245);
  n = Math.imul(n ^ (n >>> 16), 2246822519);
  return ((n ^ (n >>> 15)) >>> 0) / 2 ** 32;
}

export function chanceOf(text: string, salt = 0): number {
  let sum = 0;
  for (let i = 0; i < text.length; i++) sum = (Math.imul(sum, 31) + text.charCodeAt(i)) | 0;
  return chance(sum, 0, salt);
}

export function pick<T>(choices: readonly [T, ...T[]], luck: number): T {
  return choices[Math.floor(luck * choices.length)] ?? choices[0];
}

export function newPen(width: number, height: number): Pen {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  return canvas.getContext("2d", { alpha: false }) as Pen;
}

export function oval(g: Pen, colour: string | CanvasGradient, x: number, y: number, rx: number, ry = rx, turn = 0): void {
  g.fillStyle = colour;
  g.beginPath();
  g.ellipse(x, y, rx, ry, turn, 0, TURN);
  g.fill();
}

export function ring(g: Pen, colour: string, width: number, x: number, y: number, rx: number, ry = rx): void {
  g.strokeStyle = colour;
  g.lineWidth = width;
  g.beginPath();
  g.ellipse(x, y, rx, ry, 0, 0, TURN);
  g.stroke();
}

export function box(g: Pen, colour: string, x: number, y: number, width: number, height: number, radius = 0): void {
  g.fillStyle = colour;
  g.beginPath();
  g.roundRect(x, y, width, height, radius);
  g.fill();
}

function trace(g: Pen, points: number[]): void {
  g.beginPath();
  for (let i = 0; i < points.length; i += 2) g.lineTo(points[i] ?? 0, points[i + 1] ?? 0);
}

/** Fills the polygon through x1, y1, x2, y2 and so on. */
export function polygon(g: Pen, colour: string, ...points: number[]): void {
  g.fillStyle = colour;
  trace(g, points);
  g.fill();
}

export function line(g: Pen, colour: string, width: number, ...points: number[]): void {
  g.strokeStyle = colour;
  g.lineWidth = width;
  g.lineCap = g.lineJoin = "round";
  trace(g, points);
  g.stroke();
}

/** A round patch that fades out. `colour` is #rrggbb. */
export function glow(g: Pen, colour: string, x: number, y: number, radius: number, strength = 1): void {
  const fade = g.createRadialGradient(x, y, 0, x, y, radius);
  const alpha = (share: number) => colour + Math.round(255 * strength * share).toString(16).padStart(2, "0");
  fade.addColorStop(0, alpha(1));
  fade.addColorStop(0.45, alpha(0.55));
  fade.addColorStop(1, alpha(0));
  oval(g, fade, x, y, radius);
}

// Browsers enlarge tiny fonts, so text is set at an ordinary size and scaled down.
const FONT_PX = 32;
const font = (weight: number) => `${weight} ${FONT_PX}px system-ui, "Segoe UI", "Liberation Sans", sans-serif`;

export function textWidth(g: Pen, text: string, size: number): number {
  g.font = font(600);
  return (g.measureText(text).width * size) / FONT_PX;
}

/** Centred text, with an outline unless that is "". */
export function label(g: Pen, text: string, x: number, y: number, size: number, colour: string, outline = "#13202bd9"): void {
  g.save();
  g.translate(x, y);
  g.scale(size / FONT_PX, size / FONT_PX);
  g.font = font(600);
  g.textAlign = "center";
  g.textBaseline = "middle";
  if (outline) {
    g.lineWidth = 7;
    g.lineJoin = "round";
    g.strokeStyle = outline;
    g.strokeText(text, 0, 0);
  }
  g.fillStyle = colour;
  g.fillText(text, 0, 0);
  g.restore();
}
