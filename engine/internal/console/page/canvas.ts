/** Sizes a canvas's pixels to its box, and returns a cleared context that draws in CSS pixels. */
export function begin(canvas: HTMLCanvasElement): CanvasRenderingContext2D | null {
  const [width, height] = [Math.round(canvas.clientWidth * devicePixelRatio), Math.round(canvas.clientHeight * devicePixelRatio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const g = canvas.getContext("2d");
  if (!g || width === 0) return null;
  g.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  g.clearRect(0, 0, width, height);
  g.font = "11px system-ui, sans-serif";
  g.lineJoin = "round";
  return g;
}

/** Looks up the page's colours, which follow the system's light or dark mode. */
export function palette(): (name: string) => string {
  const style = getComputedStyle(document.documentElement);
  return (name) => style.getPropertyValue(`--${name}`);
}
