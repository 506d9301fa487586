import { Client } from "@hotbay/client";
import { Greet } from "./messages/index.js";
import { button, find, say, showWorld } from "./page.js";

// Each tab is a guest of its own, and ?name=ada chooses one.
const guest = new URLSearchParams(location.search).get("name") ?? `guest${Math.floor(Math.random() * 1e6)}`;
const client = new Client({ url: location.origin, login: { guest } });

button("Greet", async () => {
  const greeting = await client.request(Greet, { words: find("input").value });
  return greeting.text;
});

client.on("closed", (why) => say(why.message));
client.connect().then(() => showWorld(client)).catch(say);
