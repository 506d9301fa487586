import type { App } from "../app.js";
import { appendLine, form, h, input, isTyping } from "../dom.js";
import { Announced, capital, Heard, MAX_LINE, PartySay, Say, Unheard } from "../game.js";

const MAX_LINES = 200;
const CHANNELS = ["near", "scene", "world", "party", "whisper"];

export function addChat(app: App): void {
  const { client } = app;
  const log = h("ol", { role: "log", ariaLabel: "Chat" });
  const channel = h("select", { ariaLabel: "Channel" }, ...CHANNELS.map((value) => h("option", { value }, capital(value))));
  const to = input("To", { hidden: true, className: "to" });
  const text = input("Say something", { maxLength: MAX_LINE, enterKeyHint: "send" });
  const note = (words: string) => appendLine(log, h("li", "note", words), MAX_LINES);
  const say = () => {
    const words = text.value.trim();
    if (words && channel.value === "party") app.send(PartySay, { text: words });
    else if (words) app.send(Say, { channel: channel.value, to: to.hidden ? undefined : to.value.trim(), text: words });
    text.value = "";
    text.blur();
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
    const kind = CHANNELS.includes(line.channel) ? line.channel : "near";
    const who = line.from + (line.realm ? ` (${line.realm})` : "") + (line.to ? ` → ${line.to}` : "");
    // bdi keeps a right-to-left text from turning the rest of the line around.
    appendLine(log, h("li", kind, kind !== "near" && h("small", "", kind), h("bdi", "who", who), " ", h("bdi", "", line.text)), MAX_LINES);
  });
  client.onMessage(Unheard, ({ reason }) => note(capital(reason)));
  client.onMessage(Announced, (news) => note(news.text));
  note(matchMedia("(hover: none)").matches ? "Tap to walk, talk or fight." : "Click to walk, talk or fight. WASD walks too.");
  app.root.append(h("div", "chat card", log, form("row", say, channel, to, text, h("button", { hidden: true }, "Say"))));
}
