import { url } from "./api.js";
import { h, show } from "./dom.js";
import { dateTime } from "./format.js";
import { table } from "./table.js";
import type { View, Visit } from "./visit.js";
import { badge, button, card, field, note } from "./widgets.js";

const REFRESH_MS = 3000;

interface Command {
  module: string;
  name: string;
  help?: string;
  parameters: { name: string; type: string; help?: string }[];
}

interface Batch {
  id: number;
  time: string;
  operator: string;
  message: number;
  all?: boolean;
  receivers?: number;
  expires?: string;
  withdrawn?: boolean;
}

interface Maintenance {
  starts?: string;
  under_way: boolean;
}

/** What operators do to a live game as a whole: modules' commands, posts and maintenance. */
export const commands: View = (root, visit) => {
  const { api, signal } = visit;
  const [answer, page] = [h("pre", "mono"), h("div", "stack")];
  root.append(page, answer);
  visit.poll(REFRESH_MS, async () => {
    const [offered, batches, closing] = await Promise.all([api.get<Command[]>("api/commands", signal), api.get<Batch[]>("api/posts", signal), api.get<Maintenance>("api/maintenance", signal)]);
    show(page,
      card("Commands", false, table<Command>([
        ["Command", (c) => [`${c.module} ${c.name}`, h("div", "muted", c.help)], "text"],
        ["", (c) => visit.may("commands") && button("Run", () => run(visit, c, answer), "link"), "number"],
      ], offered, "No module offers one.")),
      card("Posts", visit.may("posts") && button("Post", () => post(visit)), table<Batch>([
        ["Time", (b) => dateTime(b.time), "wrap"],
        ["By", (b) => b.operator, "wide"],
        ["Message", (b) => b.message],
        ["Players", (b) => (b.all ? "all" : b.receivers)],
        ["Expires", (b) => (b.expires ? dateTime(b.expires) : "never"), "wide"],
        ["", (b) => (b.withdrawn ? badge("withdrawn") : visit.may("posts") && button("Withdraw", () => withdraw(visit, b), "link")), "number"],
      ], batches, "No operator has posted anything.")),
      card("Maintenance", visit.may("realm") && (closing.starts ? button("End", () => endMaintenance(visit)) : button("Announce", () => announce(visit), "danger")),
        note(closing.starts ? `Only staff may play ${closing.under_way ? "since" : "from"} ${dateTime(closing.starts)}.` : "The realm is open.")),
    );
  });
};

function run(visit: Visit, c: Command, shown: HTMLElement): Promise<void> {
  const player = h("input", {});
  const inputs = c.parameters.map((p) => [p, h("input", { placeholder: p.help ?? "" })] as const);
  const act = async () => {
    const given = Object.fromEntries(inputs.filter(([, input]) => input.value !== "").map(([p, input]) => [p.name, input.value]));
    const { answer } = await visit.api.change<{ answer: unknown }>("POST", url`api/commands/${c.module}/${c.name}`, { arguments: given, player: player.value.trim() });
    show(shown, answer !== null && `${c.name} has answered:\n${JSON.stringify(answer, null, 2)}`);
    return `${c.name} is done.`;
  };
  const body = [note(c.help), inputs.map(([p, input]) => field(`${p.name} (${p.type})`, input)), field("Player, if it is about one", player)];
  return visit.ask({ title: `Run ${c.module} ${c.name}?`, body, verb: "Run", act });
}

function post(visit: Visit): Promise<void> {
  const [message, text] = [h("input", { required: true, placeholder: "An ID, or a name in the schema" }), h("textarea", { rows: 2, className: "mono" })];
  const [players, expires] = [h("textarea", { rows: 2, required: true }), h("input", { placeholder: "30d; empty is never" })];
  const all = h("input", { type: "checkbox", onchange: () => (players.disabled = all.checked) });
  const act = async () => {
    const to = all.checked ? [] : players.value.split("\n").map((line) => ({ player: line.trim() })).filter(({ player }) => player);
    await visit.api.change("POST", "api/posts", { message: message.value.trim(), text: text.value, to, all: all.checked, expires: expires.value.trim() });
    return "It is posted.";
  };
  const body = [field("Message", message), field("Payload", text), field("Players, one on each line", players), field("To everyone", all, "check"), field("Expires after", expires)];
  return visit.ask({ title: "Post to players' modules", body, verb: "Post", act });
}

function withdraw(visit: Visit, b: Batch): Promise<void> {
  const act = async () => {
    await visit.api.change("DELETE", url`api/posts/${b.id}`);
    return "It is withdrawn.";
  };
  return visit.ask({ title: `Withdraw message ${b.message}?`, body: note("Whoever has consumed it keeps what it gave."), verb: "Withdraw", danger: true, act });
}

function announce(visit: Visit): Promise<void> {
  const [wait, message] = [h("input", { value: "10m", placeholder: "empty is at once" }), h("input", {})];
  const act = async () => {
    await visit.api.change("POST", "api/maintenance", { in: wait.value.trim(), message: message.value });
    return "The maintenance is announced.";
  };
  const body = [note("When it starts, all but staff are sent out and kept out."), field("Starts in", wait), field("Message, which players are shown", message)];
  return visit.ask({ title: "Announce a maintenance?", body, verb: "Announce", danger: true, act });
}

function endMaintenance(visit: Visit): Promise<void> {
  const act = async () => {
    await visit.api.change("DELETE", "api/maintenance");
    return "The realm is open.";
  };
  return visit.ask({ title: "End the maintenance?", body: note("Everyone may play again."), verb: "End", act });
}
