import { describe, LONG_MS, url } from "./api.js";
import { h, type Child } from "./dom.js";
import { table } from "./table.js";
import type { Account, Credential, Player } from "./types.js";
import type { Visit } from "./visit.js";
import { button, facts, field, link, note, tell, toast } from "./widgets.js";

/** A player's account: its ways to log in, its other players, and what an operator can do to it. */
export async function account(visit: Visit, p: Player): Promise<Child> {
  const a = await visit.api.find<Account>(url`api/accounts/${p.id}`, visit.signal);
  if (!a) return false;
  const may = visit.may("accounts");
  const others = a.players.filter(({ id }) => id !== String(p.id));
  return [
    h("h3", "", "Account"),
    h("div", "actions",
      button("Export", () => download(visit, p)),
      may && [
        button("Rename", () => rename(visit, p)),
        button("Reset password", () => reset(visit, p)),
        button("Log out", () => logOut(visit, p)),
        button("Delete", () => remove(visit, p, a), "danger"),
      ],
    ),
    facts(["Other players", others.length > 0 && others.map(({ id, name }, i) => [i > 0 && ", ", link(url`#/players/${id}`, name)])]),
    table<Credential>([
      ["Logs in by", (c) => [c.kind, " ", h("span", "muted", c.name)], "text"],
      ["", (c) => may && a.credentials.length > 1 && button("Unlink", () => unlink(visit, p, c), "link"), "number"],
    ], a.credentials, "It has no way to log in."),
  ];
}

async function download(visit: Visit, p: Player): Promise<void> {
  try {
    const href = URL.createObjectURL(await visit.api.file(url`api/accounts/${p.id}/export`, LONG_MS));
    h("a", { href, download: `account-${p.account}.json` }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    toast(describe(error), "bad");
  }
}

function rename(visit: Visit, p: Player): Promise<void> {
  const name = h("input", { value: p.name, required: true });
  const act = async () => {
    const { players } = await visit.api.change<Account>("POST", url`api/accounts/${p.id}/rename`, { name: name.value });
    return `${p.name} is now ${players.find(({ id }) => id === String(p.id))?.name ?? ""}.`;
  };
  return visit.ask({ title: `Rename ${p.name}`, body: field("New name", name), verb: "Rename", act });
}

function reset(visit: Visit, p: Player): Promise<void> {
  const act = async () => {
    const { name, password } = await visit.api.change<{ name: string; password: string }>("POST", url`api/accounts/${p.id}/reset`);
    tell(`The new password of ${p.name}`, [note("It is shown only now."), facts(["Name", name], ["Password", h("span", "mono secret", password)])]);
    return `The password of ${p.name} is reset.`;
  };
  const body = note("The account gets a new password, and is logged out everywhere.");
  return visit.ask({ title: `Reset the password of ${p.name}?`, body, verb: "Reset", danger: true, act });
}

function logOut(visit: Visit, p: Player): Promise<void> {
  const act = async () => {
    await visit.api.change("POST", url`api/accounts/${p.id}/logout`);
    return `${p.name} is logged out.`;
  };
  return visit.ask({ title: `Log ${p.name} out?`, body: note("This ends the session, and every device must log in again."), verb: "Log out", act });
}

function unlink(visit: Visit, p: Player, c: Credential): Promise<void> {
  const act = async () => {
    await visit.api.change("DELETE", url`api/accounts/${p.id}/credentials/${c.id}`);
    return `The ${c.kind} of ${p.name} is unlinked.`;
  };
  const body = note("It will no longer lead to this account.");
  return visit.ask({ title: `Unlink this ${c.kind} of ${p.name}?`, body, verb: "Unlink", danger: true, act });
}

function remove(visit: Visit, p: Player, a: Account): Promise<void> {
  const typed = h("input", { required: true, autocomplete: "off" });
  const act = async () => {
    if (typed.value.trim() !== p.name) throw new Error(`That is not ${p.name}, so nothing was deleted.`);
    await visit.api.change("DELETE", url`api/accounts/${p.id}`);
    return `The account of ${p.name} is deleted.`;
  };
  const names = a.players.map(({ name }) => name).join(", ");
  const body = [note(`This deletes ${names} with all their data. Only a backup brings them back.`), field("Type the player's name", typed)];
  return visit.ask({ title: `Delete the account of ${p.name}?`, body, verb: "Delete", danger: true, act });
}
