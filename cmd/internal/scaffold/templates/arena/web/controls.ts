import type { Client, Point } from "@hotbay/client";
import { Aim, Dash, Fighter, Launch, Rules, Shoot } from "./messages/index.js";
import type { Picture } from "./picture.js";

const WAYS: Record<string, Point> = {
  KeyW: { x: 0, y: -1 }, KeyA: { x: -1, y: 0 }, KeyS: { x: 0, y: 1 }, KeyD: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 }, ArrowLeft: { x: -1, y: 0 }, ArrowDown: { x: 0, y: 1 }, ArrowRight: { x: 1, y: 0 },
};
const AIM_EVERY_MS = 50;

type Move = "shot" | "rocket" | "dash";

/** Turns keys and the mouse into messages. It keeps the server's cooldowns too, so that it predicts nothing that would be refused. */
export class Controls {
  aim = 0;
  private rules: Rules | undefined;
  private pointer: Point = { x: 0, y: 0 };
  private readonly held = new Set<string>();
  /** What was pressed since the last frame, so that a short tap counts too. */
  private readonly tapped = new Set<string>();
  private heading: number | undefined;
  private readonly readyAt: Record<Move, number> = { shot: 0, rocket: 0, dash: 0 };
  private aimed = { angle: NaN, at: 0 };

  constructor(private readonly client: Client, private readonly picture: Picture) {
    client.onMessage(Rules, (rules) => (this.rules = picture.rules = rules));
    const press = (name: string) => [this.held, this.tapped].forEach((set) => set.add(name));
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || !(event.code in WAYS || event.code === "Space")) return;
      event.preventDefault();
      press(event.code);
    });
    addEventListener("keyup", (event) => this.held.delete(event.code));
    addEventListener("mouseup", (event) => this.held.delete(`Mouse${event.button}`));
    addEventListener("mousemove", (event) => (this.pointer = picture.cellAt(event)));
    picture.canvas.addEventListener("mousedown", (event) => press(`Mouse${event.button}`));
    picture.canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    // A hidden tab draws no frames, so the player is stopped here.
    addEventListener("blur", () => {
      this.held.clear();
      this.act();
    });
  }

  /** Sends what the player does in this frame. */
  act(): void {
    const { client, rules } = this;
    const self = client.world.self;
    if (!self || !rules || client.state === "closed") return;
    const at = self.pose();
    const angle = (this.aim = Math.atan2(this.pointer.y - at.y, this.pointer.x - at.x));
    this.steer(at.moving);
    if (angle !== this.aimed.angle && performance.now() >= this.aimed.at + AIM_EVERY_MS) {
      this.aimed = { angle, at: performance.now() };
      client.sendLatest(Aim, { angle });
    }
    const up = Fighter.health(self) > 0;
    if (up && this.begins("shot", "Mouse0", rules.shotCooldownMs)) {
      this.picture.traceOwnShot(at, angle);
      client.request(Shoot, { angle }).then(({ target }) => this.picture.markHit(target), console.warn);
    }
    if (up && this.begins("rocket", "Mouse2", rules.rocketCooldownMs)) client.send(Launch, { angle });
    if (up && this.begins("dash", "Space", rules.dashCooldownMs)) {
      const way = this.heading ?? angle;
      client.sendDash(Dash, { angle: way }, { angle: way, distance: rules.dashDistance, speed: rules.dashSpeed });
    }
    this.tapped.clear();
  }

  /** How far the rocket and the dash have recharged, from 0 to 1. */
  readiness(): [rocket: number, dash: number] {
    const share = (move: Move, cooldownMs = 1) => Math.min(1, 1 - (this.readyAt[move] - performance.now()) / cooldownMs);
    return [share("rocket", this.rules?.rocketCooldownMs), share("dash", this.rules?.dashCooldownMs)];
  }

  /** Steers as the keys say. One who stands though a key is held, as after coming back, sets off again. */
  private steer(moving: boolean): void {
    const way = { x: 0, y: 0 };
    for (const key of this.held) {
      way.x += WAYS[key]?.x ?? 0;
      way.y += WAYS[key]?.y ?? 0;
    }
    const heading = way.x || way.y ? Math.atan2(way.y, way.x) : undefined;
    const at = this.client.world.self?.pose();
    const stalled = !moving && heading !== undefined && at && this.client.world.cast(at, heading, 1) >= 1;
    if (heading === this.heading && !stalled) return;
    this.heading = heading;
    if (heading === undefined) this.client.stop();
    else this.client.steer(heading);
  }

  private begins(move: Move, control: string, cooldownMs: number): boolean {
    const now = performance.now();
    if (now < this.readyAt[move] || !(this.held.has(control) || this.tapped.has(control))) return false;
    this.readyAt[move] = now + cooldownMs;
    return true;
  }
}
