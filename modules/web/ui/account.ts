// Turns a guest into an account, and changes an account's password.
import type { AccountInfo, LoginOptions } from "@hotbay/client";
import type { App } from "../app.js";
import { control, empty, form, h, input } from "../dom.js";
import { icon } from "./icons.js";
import { explain } from "./refusals.js";

/** Adds the panel, and returns the button that opens it. */
export function addAccount(app: App, offers: LoginOptions): HTMLElement {
  const { client } = app;
  let account: AccountInfo | undefined;
  const newPassword = (label: string) => input(label, {
    type: "password", autocomplete: "new-password", required: true, minLength: offers.minPasswordLength,
    placeholder: `${label}, ${offers.minPasswordLength} characters or more`,
  });
  const name = input("Name to log in with", { required: true, autocomplete: "username" });
  const current = input("Current password", { type: "password", autocomplete: "current-password", required: true });
  const [first, next] = [newPassword("Password"), newPassword("New password")];
  const problem = h("p", { className: "problem", role: "alert" });

  async function update(request: Promise<AccountInfo>, done?: string): Promise<void> {
    problem.textContent = "";
    try {
      account = await request;
      if (!done) return;
      first.value = current.value = next.value = "";
      panel.close();
      app.toast(done, "good");
    } catch (error) {
      problem.textContent = explain(error, done && !account?.guest ? "That is not your current password." : undefined);
      problem.scrollIntoView({ block: "nearest" });
    } finally {
      app.refresh();
    }
  }

  const link = () => update(client.account.link({ name: name.value.trim(), password: first.value }), "You have an account now, with all that you had.");
  const change = () => update(client.account.changePassword(current.value, next.value), "Your password is changed.");
  const forGuest = h("div", "stack",
    h("p", "", "You are a guest. Anyone can play under your name, and an account can take it."),
    offers.registration
      ? form("stack", link, empty("An account keeps this character, with all that it has."), name, first, h("button", "primary", "Make an account"))
      : empty("This server makes no new accounts."),
  );
  const forOwner = form("stack", change, current, next, h("button", "primary", "Change the password"));
  const panel = app.panels.add("Account", undefined, app.atHome("Your account waits at home.", forGuest, forOwner, problem));
  app.watch(() => account, (known) => {
    forGuest.hidden = !known?.guest;
    forOwner.hidden = !known?.credentials.some(({ kind }) => kind === "password");
  });

  return control({ className: "close", ariaLabel: "Account", title: "Account" }, async () => {
    if (panel.isOpen) {
      panel.close();
      return;
    }
    name.value ||= client.name;
    panel.open();
    await update(client.account.show());
  }, icon("account"));
}
