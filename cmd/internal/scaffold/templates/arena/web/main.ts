import { Client } from "@hotbay/client";
import { showBoard } from "./board.js";
import { Controls } from "./controls.js";
import { find } from "./page.js";
import { Picture } from "./picture.js";

// Each tab is a guest of its own, and ?name=ada chooses one.
const guest = new URLSearchParams(location.search).get("name") ?? `guest${Math.floor(Math.random() * 1e6)}`;
const client = new Client({ url: location.origin, login: { guest } });
const picture = new Picture(client, find("canvas"));
const controls = new Controls(client, picture);
showBoard(client);

try {
  await client.connect();
  const frame = () => {
    requestAnimationFrame(frame);
    // All that follows, a shot too, is about one moment.
    client.world.beginFrame();
    controls.act();
    if (client.map) picture.draw(client.map, controls.aim, controls.readiness());
  };
  frame();
} catch (error) {
  find("output").textContent = error instanceof Error ? error.message : String(error);
}
