import type { App } from "../app.js";
import { button, empty, eraserOf, form, h, input } from "../dom.js";
import { inWords, MAX_LETTER } from "../game.js";
import { Letter, MailArrived, MailCollect, MailSend, Player } from "../messages/index.js";
import { goodsList, goodsPicker } from "./goods.js";

export function addMail(app: App): void {
  const { client } = app;
  const letters = () => [...Player.mail(app.me).values()].sort((a, b) => b.sentMs - a.sentMs);
  const collect = async ({ id, goods }: Letter) =>
    (await app.request(MailCollect, { id, keepText: true })) && app.toast(`You collect ${inWords(goods)}.`, "good");
  const remove = async ({ id }: Letter) => (await app.confirm("Delete this letter?", "Delete")) && app.request(MailCollect, { id });
  const inbox = app.show(h("div", "stack"), letters, (all) => all.length === 0 ? [empty("Your mailbox is empty.")] : all.map((letter) =>
    h("article", "entry",
      h("div", "row",
        h("strong", "grow clip", letter.returned ? `Returned: to ${letter.to}` : letter.from),
        h("small", "muted", new Date(letter.sentMs).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })),
      ),
      Boolean(letter.returned) && h("p", "problem", letter.returned),
      Boolean(letter.text) && h("p", "letter", letter.text),
      h("div", "row", h("div", "grow", goodsList(letter.goods)),
        inWords(letter.goods) ? button("Collect", () => collect(letter)) : button("Delete", () => remove(letter)),
      ),
    ),
  ));

  const to = input("To", { required: true });
  const text = h("textarea", { ariaLabel: "Letter", placeholder: "Your letter", maxLength: MAX_LETTER, rows: 2 });
  const picker = goodsPicker(app);
  const send = async () => {
    const [name, erase] = [to.value.trim(), eraserOf(to, text, ...picker.counts())];
    if (!(await app.request(MailSend, { to: name, text: text.value, goods: picker.goods() }))) return;
    erase();
    app.toast(`Your letter to ${name} is on its way.`);
  };
  app.panels.add("Mail", { icon: "mail", key: "L", badge: () => Player.mail(app.me).size }, app.atHome("Your mail waits at home.",
    inbox, h("h3", "", "Write a letter"), form("stack", send, to, text, picker.element, h("div", "row end", h("button", "primary", "Send"))),
  ));

  client.onMessage(MailArrived, ({ letter }) => {
    const { from, returned } = Letter.create(letter);
    app.toast(returned ? `A letter has come back: ${returned}` : `You have a letter from ${from}.`);
  });
}
