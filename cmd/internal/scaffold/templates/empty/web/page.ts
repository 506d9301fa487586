import { RefusedError, type Client } from "@hotbay/client";
import { Player } from "./messages/index.js";

/** Pixels along a cell's side. */
const CELL = 32;

export function find<Tag extends keyof HTMLElementTagNameMap>(tag: Tag): HTMLElementTagNameMap[Tag] {
  const element = document.querySelector(tag);
  if (!element) throw new Error(`index.html has no <${tag}>`);
  return element;
}

/** Shows a line of text, or an error's, under the map. */
export function say(what: unknown): void {
  if (what instanceof RefusedError) find("output").textContent = what.reason;
  else find("output").textContent = what instanceof Error ? what.message : String(what);
}

/** Adds a button, and says what its action gives, or why that has failed. */
export function button(label: string, action: () => Promise<unknown>): void {
  const element = find("nav").appendChild(document.createElement("button"));
  element.textContent = label;
  element.addEventListener("click", () => void action().then(say, say));
}

/** Draws the map and everyone in view in every frame, and walks to where the player clicks. */
export function showWorld(client: Client): void {
  const canvas = find("canvas");
  canvas.addEventListener("click", (event) => {
    if (!client.map) return;
    const cells = client.map.width / canvas.clientWidth;
    client.move(event.offsetX * cells, event.offsetY * cells);
  });

  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  const draw = () => {
    requestAnimationFrame(draw);
    // A map that you save is here a moment later.
    const { map } = client;
    if (!map) return;
    const [width, height] = [map.width * CELL, map.height * CELL];
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
    pen.font = "16px system-ui";
    pen.textAlign = "center";
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.fillStyle = "#5b6b55";
    for (let y = 0; y < map.height; y++) {
      for (let x = 0; x < map.width; x++) {
        if (map.blocked(x, y)) pen.fillRect(x * CELL, y * CELL, CELL, CELL);
      }
    }
    for (const entity of client.world.entities.values()) {
      const { x, y } = entity.pose();
      pen.fillStyle = entity === client.world.self ? "#1d5fbf" : "#333333";
      pen.beginPath();
      pen.arc(x * CELL, y * CELL, CELL / 3, 0, 2 * Math.PI);
      pen.fill();
      const label = entity.kind === "player" ? `${entity.name} (${Player.greetings(entity)})` : entity.type;
      pen.fillText(label, x * CELL, (y - 0.5) * CELL);
    }
  };
  draw();
}
