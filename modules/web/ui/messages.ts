// Lets a module's author send any message, and shows what the rest of the page does not know.
import { Maintenance, MOVE_ID } from "@hotbay/client";
import type { App } from "../app.js";
import { appendLine, empty, form, h, input } from "../dom.js";
import { capital } from "../game.js";
import { Attack } from "../messages/index.js";

const MAX_LINES = 100;
const SHOWN_BYTES = 400;

/** A payload's start, as text if it is that, and else in hex. */
function preview(payload: Uint8Array): string {
  const start = payload.subarray(0, SHOWN_BYTES);
  const more = payload.length > SHOWN_BYTES ? `… (${payload.length} bytes)` : "";
  try {
    if (start.every((byte) => byte >= 9)) return new TextDecoder("utf-8", { fatal: true }).decode(start, { stream: more !== "" }) + more;
  } catch {
    // It is not UTF-8.
  }
  return Array.from(start, (byte) => byte.toString(16).padStart(2, "0")).join(" ") + more;
}

export function addMessages(app: App): void {
  const { client } = app;
  const log = h("ol", { className: "traffic", role: "log", ariaLabel: "Messages sent and received" });
  const id = input("Message ID", { type: "number", min: "256", max: "65535", value: "5000", required: true });
  const payload = input("Payload");
  const note = (kind: "sent" | "got" | "refused", what: number, text: string) =>
    appendLine(log, h("li", kind, h("small", "", kind), " ", h("b", "", String(what)), " ", h("bdi", "", text)), MAX_LINES);
  const send = () => {
    try {
      client.send(Number(id.value), payload.value);
      note("sent", Number(id.value), payload.value.slice(0, SHOWN_BYTES));
    } catch (error) {
      app.toast((error as Error).message, "bad");
    }
  };
  const panel = app.panels.add("Messages", { icon: "code", key: "K" },
    empty("Send a message to your own module, and see its answer. IDs 5000 to 5999 are free."),
    form("row", send, id, payload, h("button", "primary", "Send")), log,
  );

  const unknown = (message: { id: number; payload: Uint8Array }) => {
    note("got", message.id, preview(message.payload));
    if (!panel.isOpen) app.toast(`Message ${message.id}: ${preview(message.payload)}`);
  };
  client.on("message", (message) => message.handled || unknown(message));
  client.on("undecodable", unknown);
  client.onMessage(Maintenance, ({ seconds, message = "", over }) => {
    const when = seconds < 120 ? `${seconds} seconds` : `${Math.round(seconds / 60)} minutes`;
    if (over) app.toast("The realm stays open.");
    else app.toast(`${seconds ? `The realm closes in ${when}.` : "The realm is closed for all but staff."} ${message}`, "bad");
  });
  client.on("refused", (refusal) => {
    // Blows that miss, and moves that a change of scene overtook, are part of playing.
    if (refusal.id === Attack.id ? refusal.code === "by_module" : refusal.id === MOVE_ID && refusal.code === "leaving") return;
    note("refused", refusal.id, `${refusal.code}: ${refusal.reason}`);
    if (!panel.isOpen) app.toast(capital(refusal.reason || refusal.code), "bad");
  });
}
