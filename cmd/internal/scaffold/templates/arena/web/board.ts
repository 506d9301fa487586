import type { Client } from "@hotbay/client";
import { Downed, Fighter } from "./messages/index.js";
import { find, make } from "./page.js";

const KEPT_WINS = 6;

/** Keeps the scores, the latest wins and the link's state up to date. */
export function showBoard(client: Client): void {
  client.onMessage(Downed, ({ winner, loser }) => {
    const list = find("ol");
    list.prepend(make("li", `${winner} downed ${loser}`));
    list.children[KEPT_WINS]?.remove();
  });
  client.on("closed", (why) => (find("output").textContent = `${why.message}. Reload the page to play again.`));
  client.on("interrupted", () => (find("output").textContent = "Reconnecting…"));

  setInterval(() => {
    if (client.state !== "playing") return;
    const fighters = [...client.world.entities.values()].filter((entity) => entity.kind !== "object");
    fighters.sort((a, b) => Fighter.wins(b) - Fighter.wins(a));
    find("tbody").replaceChildren(...fighters.map((fighter) => {
      const cells = [fighter.name, Fighter.wins(fighter), Fighter.losses(fighter)];
      const row = make("tr", ...cells.map((cell) => make("td", String(cell))));
      row.classList.toggle("own", fighter === client.world.self);
      return row;
    }));
    find("output").textContent = `Round trip ${Math.round(client.roundTripMs)} ms`;
  }, 250);
}
