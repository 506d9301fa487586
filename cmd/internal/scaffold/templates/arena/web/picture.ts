import type { Client, Entity, GameMap, Int, Point } from "@hotbay/client";
import { Aimed, Burst, Fighter, Tracer, type Rules } from "./messages/index.js";

/** Pixels along a cell's side. */
const CELL = 32;
const COLOURS = { own: "#6fd3ff", other: "#ff7a6b", wall: "#46526f", shot: "#ffe9a8", fire: "#ffa23e", text: "#c9d2e3" };

/** Something that is drawn for a moment, and fades. */
interface Flash {
  readonly born: number;
  readonly lifeMs: number;
  draw(): void;
}

/** Draws the arena, in cells. */
export class Picture {
  rules: Rules | undefined;
  private readonly pen: CanvasRenderingContext2D;
  private readonly aims = new WeakMap<Entity, number>();
  private flashes: Flash[] = [];

  constructor(private readonly client: Client, readonly canvas: HTMLCanvasElement) {
    const pen = canvas.getContext("2d");
    if (!pen) throw new Error("this browser cannot draw on a canvas");
    this.pen = pen;
    const { world } = client;
    client.onLatest(Aimed, ({ angle }, id) => {
      const entity = world.entities.get(id);
      if (entity) this.aims.set(entity, angle);
    });
    client.onMessage(Burst, (burst) => this.flash(350, () => this.disc(burst, burst.radius, COLOURS.fire)));
    client.onMessage(Tracer, (end) => {
      const shooter = world.entities.get(end.shooter);
      if (!shooter || shooter === world.self) return;
      const from = shooter.pose();
      this.aims.set(shooter, Math.atan2(end.y - from.y, end.x - from.x));
      this.flash(150, () => this.line(from, end, 0.06, COLOURS.other));
    });
  }

  cellAt(event: MouseEvent): Point {
    const box = this.canvas.getBoundingClientRect();
    const cells = this.canvas.width / CELL / box.width;
    return { x: (event.clientX - box.left) * cells, y: (event.clientY - box.top) * cells };
  }

  /** Draws the player's shot at once, up to the first wall or body on the screen. */
  traceOwnShot(from: Point, angle: number): void {
    const { world } = this.client;
    let length = world.cast(from, angle, this.rules?.range ?? 0);
    for (const entity of world.entities.values()) {
      const { x, y } = entity.pose();
      const ahead = (x - from.x) * Math.cos(angle) + (y - from.y) * Math.sin(angle);
      const aside = (y - from.y) * Math.cos(angle) - (x - from.x) * Math.sin(angle);
      if (entity !== world.self && ahead > 0 && Math.abs(aside) < entity.radius) length = Math.min(length, ahead);
    }
    this.flash(150, () => this.line(from, along(from, angle, length), 0.08, COLOURS.shot));
  }

  /** Shows that the server has confirmed a hit. */
  markHit(target: Int): void {
    const entity = this.client.world.entities.get(target);
    if (entity) this.flash(200, () => this.disc(entity.pose(), 0.7, "#ffffff"));
  }

  draw(map: GameMap, ownAim: number, readiness: readonly number[]): void {
    const { pen, canvas } = this;
    const [width, height] = [map.width * CELL, map.height * CELL];
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
    pen.setTransform(CELL, 0, 0, CELL, 0, 0);
    pen.clearRect(0, 0, map.width, map.height);
    pen.fillStyle = COLOURS.wall;
    for (let y = 0; y < map.height; y++) {
      for (let x = 0; x < map.width; x++) {
        if (map.blocked(x, y)) pen.fillRect(x, y, 1, 1);
      }
    }
    for (const entity of this.client.world.entities.values()) {
      if (entity.type === "rocket") this.disc(entity.pose(), 0.2, COLOURS.fire);
      else if (entity === this.client.world.self) this.fighter(entity, ownAim, COLOURS.own, readiness);
      else this.fighter(entity, this.aims.get(entity) ?? entity.pose().facing, COLOURS.other, []);
    }
    const now = performance.now();
    this.flashes = this.flashes.filter((flash) => now < flash.born + flash.lifeMs);
    for (const flash of this.flashes) {
      pen.globalAlpha = 0.8 * (1 - (now - flash.born) / flash.lifeMs);
      flash.draw();
    }
    pen.globalAlpha = 1;
  }

  private fighter(entity: Entity, aim: number, colour: string, readiness: readonly number[]): void {
    const { pen } = this;
    const at = entity.pose();
    const health = Fighter.health(entity) / (this.rules?.fullHealth ?? Infinity);
    pen.globalAlpha = health > 0 ? 1 : 0.25;
    this.line(at, along(at, aim, 0.85), 0.2, COLOURS.text);
    this.disc(at, 0.5, colour);
    [health, ...readiness].forEach((share, row) => {
      const y = at.y + 0.75 + 0.16 * row;
      this.line({ x: at.x - 0.5, y }, { x: at.x - 0.5 + share, y }, 0.1, ["#7be08a", COLOURS.fire, COLOURS.own][row] ?? colour);
    });
    pen.font = "0.45px system-ui";
    pen.textAlign = "center";
    pen.fillStyle = COLOURS.text;
    pen.fillText(entity.name, at.x, at.y - 0.8);
    pen.globalAlpha = 1;
  }

  private flash(lifeMs: number, draw: () => void): void {
    // A hidden tab draws no frames, which are what clears these away.
    if (!document.hidden) this.flashes.push({ born: performance.now(), lifeMs, draw });
  }

  private disc(at: Point, radius: number, colour: string): void {
    this.pen.fillStyle = colour;
    this.pen.beginPath();
    this.pen.arc(at.x, at.y, radius, 0, 2 * Math.PI);
    this.pen.fill();
  }

  private line(from: Point, to: Point, width: number, colour: string): void {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
    this.pen.beginPath();
    this.pen.moveTo(from.x, from.y);
    this.pen.lineTo(to.x, to.y);
    this.pen.stroke();
  }
}

function along(from: Point, angle: number, length: number): Point {
  return { x: from.x + length * Math.cos(angle), y: from.y + length * Math.sin(angle) };
}
