import { Client, LoginError, CloseError, type Credentials } from "@hotbay/client";
import { button, form, h, input } from "../dom.js";
import { drawVista } from "../draw/vista.js";
import { capital } from "../game.js";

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

/** What a player is told of a login's refusal. The server's own words are for the rest, such as a ban's reason. */
const REFUSALS: Partial<Record<string, string>> = {
  bad_credentials: "That name and password do not go together.",
  bad_build: "The game has been updated. Reload this page.",
  name_taken: "That name is taken.",
  away: "You are still in a battle. Try again in a moment.",
  rate_limited: "There have been too many tries from here. Wait a minute.",
  full: "The server is full. Try again later.",
  unavailable: "The server cannot let you in just now. Try again in a moment.",
};

function explainLogin(error: unknown, login: Credentials): string {
  if (!(error instanceof LoginError)) return error instanceof CloseError ? explain(error) : "The server does not answer.";
  if (error.code !== "disabled") return REFUSALS[error.code] ?? capital(error.message);
  return "guest" in login ? "This server takes no guests. Use an account." : "This server does not allow that way to log in.";
}

/** A guest's name outlives a reload of the tab. A password is kept only in memory. */
const GUEST_KEY = "hotbay.guest";

/** Shows the login until a client has connected, and again when that has closed. */
export function showLogin(play: (client: Client) => HTMLElement): void {
  const name = input("Name", { required: true, autocomplete: "username", placeholder: "Your name", autofocus: true });
  const password = input("Password", { type: "password", autocomplete: "current-password", required: true });
  const register = h("input", { type: "checkbox" });
  const account = h("fieldset", "stack", password, h("label", "check", register, "Make a new account"));
  const warning = h("small", "muted", "Anyone can play as this guest, and an account can take the name. Make an account to keep your progress.");
  const problem = h("p", { className: "problem", role: "alert" });
  const submit = h("button", "primary big", "Play");
  const tabs = [button("Guest", () => choose(false)), button("Account", () => choose(true))] as const;

  function choose(withAccount: boolean): void {
    account.hidden = account.disabled = !withAccount;
    warning.hidden = withAccount;
    tabs.forEach((tab, i) => (tab.ariaPressed = String(i === Number(withAccount))));
  }

  function typed(): Credentials {
    const who = name.value.trim();
    return account.hidden ? { guest: who } : { name: who, password: password.value, register: register.checked };
  }

  async function enter(login: Credentials): Promise<void> {
    const client = new Client({ url: new URL(".", location.href).href, login });
    const game = play(client);
    submit.disabled = true;
    problem.textContent = "";
    try {
      await client.connect();
      password.value = "";
      register.checked = false;
      screen.replaceWith(game);
      if ("guest" in login) sessionStorage.setItem(GUEST_KEY, login.guest);
      client.on("closed", (end) => {
        problem.textContent = explain(end);
        game.replaceWith(screen);
        // A tab that was frozen has timed out.
        if (end.code === "timeout") void enter("password" in login ? { ...login, register: false } : login);
        else sessionStorage.removeItem(GUEST_KEY);
      });
    } catch (error) {
      problem.textContent = explainLogin(error, login);
      if (error instanceof LoginError && error.code === "disabled" && "guest" in login) choose(true);
    }
    submit.disabled = false;
  }

  const card = form("card stack", () => enter(typed()),
    h("h1", "", "Hotbay"),
    h("p", "muted", "A small world whose every rule is a module. Change one, and keep playing."),
    h("div", "tabs", ...tabs), name, account, warning, submit, problem,
  );
  const screen = h("main", "login", drawVista(), card);
  choose(false);
  document.body.append(screen);
  name.value = sessionStorage.getItem(GUEST_KEY) ?? "";
  if (name.value) void enter(typed());
}
