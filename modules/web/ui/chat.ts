import type { App } from "../app.js";
import { appendLine, form, h, input, isTyping } from "../dom.js";
import { capital, MAX_LINE } from "../game.js";
import { Announced, Channel, GuildSay, Heard, PartySay, Say } from "../messages/index.js";

const MAX_LINES = 200;
const CHANNELS = new Map<string, Channel>([
  ["near", Channel.Near], ["scene", Channel.Scene], ["world", Channel.World], ["party", Channel.Party], ["guild", Channel.Guild],
  ["whisper", Channel.Whisper],
]);

export function addChat(app: App): void {
  const { client } = app;
  const log = h("ol", { role: "log", ariaLabel: "Chat" });
  const channel = h("select", { ariaLabel: "Channel" }, ...[...CHANNELS.keys()].map((value) => h("option", { value }, capital(value))));
  const to = input("To", { hidden: true, className: "to" });
  const text = input("Say something", { maxLength: MAX_LINE, enterKeyHint: "send" });
  const note = (words: string) => appendLine(log, h("li", "note", words), MAX_LINES);
  const send = (words: string) => channel.value === "party" || channel.value === "guild"
    ? app.request(channel.value === "party" ? PartySay : GuildSay, { text: words })
    : app.request(Say, { channel: CHANNELS.get(channel.value), to: to.hidden ? "" : to.value.trim(), text: words });
  // A line stays in its field until it has been said, and so does whatever is typed meanwhile.
  const say = async () => {
    const typed = text.value;
    if (typed.trim() && !(await send(typed))) return;
    if (text.value.startsWith(typed)) text.value = text.value.slice(typed.length);
    if (!text.value) text.blur();
  };
  channel.onchange = () => {
    to.hidden = channel.value !== "whisper";
    (to.hidden || to.value ? text : to).focus();
  };
  app.whisper = (name) => {
    [channel.value, to.value, to.hidden] = ["whisper", name, false];
    text.focus();
  };
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") text.blur();
    if (event.key !== "Enter" || isTyping(event) || (event.target instanceof Element && event.target.matches("button:focus-visible"))) return;
    event.preventDefault();
    text.focus();
  }, { signal: app.life });

  client.onMessage(Heard, (line) => {
    const kind = [...CHANNELS].find(([, code]) => code === line.channel)?.[0] ?? "near";
    const who = line.from + (line.realm ? ` (${line.realm})` : "") + (line.to ? ` → ${line.to}` : "");
    // bdi keeps a right-to-left text from turning the rest of the line around.
    appendLine(log, h("li", kind, kind !== "near" && h("small", "", kind), h("bdi", "who", who), " ", h("bdi", "", line.text)), MAX_LINES);
  });
  client.onMessage(Announced, (news) => note(news.text));
  note(matchMedia("(hover: none)").matches ? "Tap to walk, talk or fight." : "Click to walk, talk or fight. WASD walks too.");
  app.root.append(h("div", "chat card", log, form("row", say, channel, to, text, h("button", { hidden: true }, "Say"))));
}
