// The sample game's page. The server bundles this folder whenever a file in it changes: save, and reload.
import type { Client, LoginOptions } from "@hotbay/client";
import { App } from "./app.js";
import { Controls } from "./controls.js";
import { Stage } from "./draw/stage.js";
import { addAccount } from "./ui/account.js";
import { addAtlas } from "./ui/atlas.js";
import { addAuction } from "./ui/auction.js";
import { addBattle } from "./ui/battle.js";
import { addChat } from "./ui/chat.js";
import { addBag, addShop } from "./ui/goods.js";
import { addGuild } from "./ui/guild.js";
import { addHud } from "./ui/hud.js";
import { showLogin } from "./ui/login.js";
import { addMail } from "./ui/mail.js";
import { addMessages } from "./ui/messages.js";
import { addParty } from "./ui/party.js";
import { addQuests } from "./ui/quests.js";
import { addRanking } from "./ui/ranking.js";
import { addTrade } from "./ui/trade.js";

/** Builds the game around a client that is about to connect. */
function play(client: Client, offers: LoginOptions): HTMLElement {
  const app = new App(client);
  const stage = new Stage(app);
  const controls = new Controls(app, stage);
  addHud(app, controls, addAccount(app, offers));
  addChat(app);
  addAtlas(app, stage, controls);
  addQuests(app);
  addBag(app);
  addShop(app);
  addTrade(app);
  addMail(app);
  addParty(app);
  addGuild(app);
  addAuction(app);
  addRanking(app);
  addBattle(app);
  addMessages(app);
  return app.root;
}

await showLogin(play);
