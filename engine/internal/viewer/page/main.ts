import { Client } from "@hotbay/client";

/** A cell's width in CSS pixels. */
const CELL = 24;
const MAX_LINES = 100;
const MAX_LINE = 500;
const COLOURS = { player: "#6cb6ff", npc: "#f0857a", object: "#e3c567", other: "#aab4c3" };

const canvas = document.querySelector("canvas") as HTMLCanvasElement;
const g = canvas.getContext("2d") as CanvasRenderingContext2D;
const lines = document.querySelector("ol") as HTMLOListElement;
const loginForm = document.querySelector("#login") as HTMLFormElement;
const sendForm = document.querySelector("#send") as HTMLFormElement;

let client: Client | undefined;

function log(text: string): void {
  lines.appendChild(document.createElement("li")).textContent = text.slice(0, MAX_LINE);
  if (lines.children.length > MAX_LINES) lines.firstElementChild?.remove();
  lines.scrollTop = lines.scrollHeight;
}

const complain = (error: unknown) => log(error instanceof Error ? error.message : String(error));
const field = (form: HTMLFormElement, name: string) => new FormData(form).get(name) as string;

loginForm.addEventListener("submit", (event) => {
  event.preventDefault();
  const [name, password] = [field(loginForm, "name"), field(loginForm, "password")];
  const c = new Client({ url: new URL(".", location.href).href, login: password ? { name, password } : { guest: name } });
  client = c;
  c.on("state", (state) => {
    loginForm.hidden = state !== "closed";
    sendForm.hidden = state === "closed" || state === "connecting";
  });
  c.on("message", ({ id, payload }) => log(`${id}: ${new TextDecoder().decode(payload)}`));
  c.on("refused", ({ id, code, reason }) => log(`${id} was refused (${code}): ${reason}`));
  c.on("closed", complain);
  c.on("queued", ({ place }) => log(`The realm is full. You are number ${place} in the queue.`));
  c.world.on("reset", ({ place, moved }) => moved && log(`You are in ${place.scene}.`));
  c.connect().catch(complain);
});

sendForm.addEventListener("submit", (event) => {
  event.preventDefault();
  try {
    client?.send(Number(field(sendForm, "id")), field(sendForm, "payload"));
  } catch (error) {
    complain(error);
  }
});

canvas.addEventListener("pointerdown", ({ clientX, clientY }) => {
  const at = client?.world.self?.pose();
  if (at && client?.state === "playing") client.move(at.x + (clientX - innerWidth / 2) / CELL, at.y + (clientY - innerHeight / 2) / CELL);
});

function draw(): void {
  requestAnimationFrame(draw);
  const [world, map] = [client?.world, client?.map];
  const at = world?.self?.pose();
  if (!world || !at) return;
  const [width, height] = [Math.round(innerWidth * devicePixelRatio), Math.round(innerHeight * devicePixelRatio)];
  if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
  const scale = CELL * devicePixelRatio;
  const [left, top] = [at.x - width / scale / 2, at.y - height / scale / 2];
  g.resetTransform();
  g.clearRect(0, 0, width, height);
  g.setTransform(scale, 0, 0, scale, -left * scale, -top * scale);
  g.font = "0.5px system-ui, sans-serif";
  g.textAlign = "center";
  g.fillStyle = "#2b374b";
  for (const { corners, polygon } of map?.mesh?.triangles ?? []) {
    if (world.cell(polygon, 0)) continue;
    g.beginPath();
    for (const { x, y } of corners) g.lineTo(x, y);
    // The floor that the player is on stands out from those above and below.
    g.globalAlpha = corners.some((corner) => Math.abs(corner.height - (at.height ?? 0)) < 2) ? 0.8 : 0.3;
    g.fill();
  }
  g.globalAlpha = 1;
  for (let y = Math.floor(top); map && !map.mesh && y < top + height / scale; y++) {
    for (let x = Math.floor(left); x < left + width / scale; x++) {
      if (!(world.cell(x, y) ?? map.blocked(x, y))) g.fillRect(x + 0.02, y + 0.02, 0.96, 0.96);
    }
  }
  g.lineWidth = 0.05;
  g.strokeStyle = g.fillStyle = "#7fd1b988";
  for (const zone of map?.zones ?? []) {
    const [x, y] = [zone.x + zone.width / 2, zone.y + zone.height / 2];
    g.beginPath();
    if (zone.points) for (const point of zone.points) g.lineTo(...point);
    else if (zone.shape === "ellipse") g.ellipse(x, y, zone.width / 2, zone.height / 2, 0, 0, 2 * Math.PI);
    else g.rect(zone.x, zone.y, zone.width, zone.height);
    if (zone.shape !== "polyline") g.closePath();
    g.stroke();
    g.fillText(zone.kind || zone.name, x, y + 0.9);
  }
  for (const entity of world.entities.values()) {
    const { x, y } = entity.pose();
    g.fillStyle = entity === world.self ? "#fff" : COLOURS[entity.kind];
    g.beginPath();
    g.arc(x, y, 0.38, 0, 2 * Math.PI);
    g.fill();
    g.fillText(entity.name || entity.type, x, y - 0.6);
  }
}

draw();
