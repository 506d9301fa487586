import type { App } from "../app.js";
import { button, empty, form, h, input } from "../dom.js";
import { inWords, listOf, MailArrived, MailCollect, MailCollected, MailSend, MailSent, MAX_LETTER, type Letter } from "../game.js";
import { goodsList, goodsPicker } from "./goods.js";

export function addMail(app: App): void {
  const { client } = app;
  const letters = () => (listOf(app.self, "mail") as Letter[]).sort((a, b) => (b.sent_ms ?? 0) - (a.sent_ms ?? 0));
  const inbox = app.show(h("div", "stack"), letters, (all) => all.length === 0 ? [empty("Your mailbox is empty.")] : all.map((letter) =>
    h("article", "entry",
      h("div", "row",
        h("strong", "grow clip", letter.returned ? `Returned: to ${letter.to ?? ""}` : letter.from),
        h("small", "muted", new Date(letter.sent_ms ?? 0).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })),
      ),
      Boolean(letter.returned) && h("p", "problem", letter.returned),
      Boolean(letter.text) && h("p", "letter", letter.text),
      h("div", "row", h("div", "grow", goodsList(letter.goods)), button(inWords(letter.goods) ? "Collect" : "Delete", () => app.send(MailCollect, { id: letter.id }))),
    ),
  ));

  const to = input("To", { required: true });
  const text = h("textarea", { ariaLabel: "Letter", placeholder: "Your letter", maxLength: MAX_LETTER, rows: 2 });
  const picker = goodsPicker(app);
  const send = () => app.send(MailSend, { to: to.value.trim(), text: text.value, goods: picker.goods() });
  app.panels.add("Mail", { icon: "mail", key: "L", badge: () => app.self?.entries("mail").size ?? 0 },
    inbox, h("h3", "", "Write a letter"), form("stack", send, to, text, picker.element, h("div", "row end", h("button", "primary", "Send"))),
  );

  // The form is cleared only now, so that a refused letter is not lost.
  client.onMessage(MailSent, (letter) => {
    to.value = text.value = "";
    picker.clear();
    app.toast(`Your letter to ${letter.to ?? ""} is on its way.`);
  });
  client.onMessage(MailArrived, ({ from = "", returned }) => app.toast(returned ? `A letter has come back: ${returned}` : `You have a letter from ${from}.`));
  client.onMessage(MailCollected, ({ goods }) => inWords(goods) && app.toast(`You collect ${inWords(goods)}.`, "good"));
}
