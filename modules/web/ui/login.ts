import { Client, type CloseError, type Credentials } from "@hotbay/client";
import { button, form, h, input } from "../dom.js";
import { drawVista } from "../draw/vista.js";

const ENDINGS: Partial<Record<string, string>> = {
  bye: "",
  timeout: "The connection was lost.",
  replaced: "You have logged in somewhere else.",
  shutdown: "The server has stopped.",
  refused: "The server cannot let you in:",
  kicked: "You were removed from the game.",
  banned: "You are banned.",
};

function explain({ code, reason }: CloseError): string {
  const ending = ENDINGS[code] ?? `The session has ended (${code}).`;
  return ["kicked", "banned", "refused"].includes(code) || !ENDINGS[code] ? `${ending} ${reason}`.trim() : ending;
}

/** Shows the login until a client has connected, and again when that has closed. */
export function showLogin(play: (client: Client) => HTMLElement): void {
  const name = input("Name", { required: true, autocomplete: "username", placeholder: "Your name", autofocus: true });
  const password = input("Password", { type: "password", autocomplete: "current-password", required: true });
  const register = h("input", { type: "checkbox" });
  const account = h("fieldset", "stack", password, h("label", "check", register, "Make a new account"));
  const problem = h("p", { className: "problem", role: "alert" });
  const submit = h("button", "primary big", "Play");
  const tabs = [button("Guest", () => choose(false)), button("Account", () => choose(true))] as const;

  function choose(withAccount: boolean): void {
    account.hidden = account.disabled = !withAccount;
    tabs.forEach((tab, i) => (tab.ariaPressed = String(i === Number(withAccount))));
  }

  async function enter(): Promise<void> {
    const who = name.value.trim();
    const login: Credentials = account.hidden ? { guest: who } : { name: who, password: password.value, register: register.checked };
    const client = new Client({ url: new URL(".", location.href).href, login });
    const game = play(client);
    submit.disabled = true;
    problem.textContent = "";
    try {
      await client.connect();
      password.value = "";
      register.checked = false;
      screen.replaceWith(game);
      client.on("closed", (end) => {
        problem.textContent = explain(end);
        game.replaceWith(screen);
      });
    } catch (error) {
      problem.textContent = (error as Error).message;
    }
    submit.disabled = false;
  }

  const card = form("card stack", () => void enter(),
    h("h1", "", "Hotbay"),
    h("p", "muted", "A small world whose every rule is a module. Change one, and keep playing."),
    h("div", "tabs", ...tabs), name, account, submit, problem,
  );
  const screen = h("main", "login", drawVista(), card);
  choose(false);
  document.body.append(screen);
}
