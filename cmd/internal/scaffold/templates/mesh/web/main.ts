import { Client, type GameMap, type Mesh, type Triangle } from "@hotbay/client";
import { Player, Whistle } from "./messages/index.js";

/** The canvas shows so much of the level around its origin, at so many pixels for each unit. */
const [WIDTH, DEPTH, SCALE] = [48, 36, 20];

function find<Tag extends keyof HTMLElementTagNameMap>(tag: Tag): HTMLElementTagNameMap[Tag] {
  const element = document.querySelector(tag);
  if (!element) throw new Error(`index.html has no <${tag}>`);
  return element;
}

function say(what: unknown): void {
  find("output").textContent = what instanceof Error ? what.message : String(what);
}

const heightOf = ({ corners: [a, b, c] }: Triangle) => (a.height + b.height + c.height) / 3;

/** Draws the ground from above. Higher ground is lighter, and lets what is under it show through. */
function drawGround(pen: CanvasRenderingContext2D, mesh: Mesh): void {
  for (const triangle of [...mesh.triangles].sort((a, b) => heightOf(a) - heightOf(b))) {
    pen.fillStyle = `hsl(90 30% ${60 + 10 * heightOf(triangle)}% / 80%)`;
    pen.beginPath();
    for (const { x, y } of triangle.corners) pen.lineTo(x * SCALE, y * SCALE);
    pen.fill();
  }
}

function drawEntities(pen: CanvasRenderingContext2D): void {
  for (const entity of client.world.entities.values()) {
    const { x, y, height = 0 } = entity.pose();
    pen.fillStyle = entity === client.world.self ? "#1d5fbf" : "#333333";
    pen.beginPath();
    pen.arc(x * SCALE, y * SCALE, (0.3 + 0.05 * Math.max(height, 0)) * SCALE, 0, 2 * Math.PI);
    pen.fill();
    if (entity.kind === "player") pen.fillText(`${entity.name} (${Player.crossings(entity)})`, x * SCALE, (y - 0.8) * SCALE);
  }
}

function show(map: GameMap): void {
  const canvas = find("canvas");
  [canvas.width, canvas.height] = [WIDTH * SCALE, DEPTH * SCALE];
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.font = "16px system-ui";
  pen.textAlign = "center";

  canvas.addEventListener("click", (event) => {
    const x = (event.offsetX / canvas.clientWidth - 0.5) * WIDTH;
    const y = (event.offsetY / canvas.clientHeight - 0.5) * DEPTH;
    client.move(x, y, map.mesh?.heightsAt({ x, y }).at(event.shiftKey ? 0 : -1));
  });
  // The server swaps the level whenever it is saved.
  client.world.on("reset", () => void client.loadMap().then((latest) => (map = latest), say));
  const draw = () => {
    pen.clearRect(-canvas.width / 2, -canvas.height / 2, canvas.width, canvas.height);
    if (map.mesh) drawGround(pen, map.mesh);
    drawEntities(pen);
    requestAnimationFrame(draw);
  };
  draw();
}

// Each tab is a guest of its own, and ?name=ada chooses one.
const guest = new URLSearchParams(location.search).get("name") ?? `guest${Math.floor(Math.random() * 1e6)}`;
const client = new Client({ url: location.origin, login: { guest } });

find("button").addEventListener("click", () => client.send(Whistle, {}));
client.on("closed", (why) => say(why.message));
client.connect().then(() => client.loadMap()).then(show).catch(say);
