import { Client, CloseError, LoginError, loginOptions, UnreachableError, type Credentials, type LoginOptions } from "@hotbay/client";
import { button, form, h, input } from "../dom.js";
import { drawVista } from "../draw/vista.js";
import { explain, LOGIN_ENDED } from "./refusals.js";

const SERVER = new URL(".", location.href).href;
const RETRY_MS = 2000;
/** The login token outlives a reload of the tab, and each tab has its own. No password is kept. */
const TOKEN_KEY = "hotbay.token";

type Play = (client: Client, offers: LoginOptions) => HTMLElement;

const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));

/** Whether the same login may work later. */
function mayPass(error: unknown): boolean {
  if (error instanceof CloseError) return error.cause ? mayPass(error.cause) : error.code === "timeout" || error.code === "shutdown";
  return error instanceof LoginError ? error.retryAfterMs !== undefined && error.code !== "banned" : error instanceof UnreachableError;
}

/** The fields for the ways to log in that the server takes. */
function loginFields(offers: LoginOptions): { element: HTMLElement; typed(): Credentials; forget(): void } {
  const name = input("Name", { required: true, autocomplete: "username", placeholder: "Your name" });
  const password = input("Password", { type: "password", required: true });
  const register = h("input", { type: "checkbox", onchange: () => fit() });
  const account = h("fieldset", "stack", password, offers.registration && h("label", "check", register, "Make a new account"));
  const advice = offers.registration ? " You can turn a guest into an account at any time." : "";
  const warning = h("small", "muted", `Anyone can play as this guest, and an account can take the name.${advice}`);
  const tabs = [button("Guest", () => choose(false)), button("Account", () => choose(true))] as const;

  function choose(withAccount: boolean): void {
    account.hidden = account.disabled = !withAccount;
    warning.hidden = withAccount;
    tabs.forEach((tab, i) => (tab.ariaPressed = String(i === Number(withAccount))));
  }

  function fit(): void {
    password.autocomplete = register.checked ? "new-password" : "current-password";
    password.minLength = register.checked ? offers.minPasswordLength : 0;
    password.placeholder = register.checked ? `Password, ${offers.minPasswordLength} characters or more` : "Password";
  }

  choose(!offers.guests);
  fit();
  return {
    element: h("div", "stack", offers.guests && h("div", "tabs", ...tabs), name, account, warning, h("button", "primary big", "Play")),
    typed: () => (account.hidden ? { guest: name.value.trim() } : { name: name.value.trim(), password: password.value, register: register.checked }),
    forget: () => {
      [password.value, register.checked] = ["", false];
      fit();
    },
  };
}

/** Shows the login until a client has connected, and again when that has closed. */
export async function showLogin(play: Play): Promise<void> {
  const problem = h("p", { className: "problem", role: "alert" });
  const news = h("span", { role: "status" });
  const cancel = button("Cancel", () => latest?.close().then(() => (latest = undefined)));
  const waiting = h("div", { className: "stack", hidden: true }, h("div", "row centre", h("i", "spinner"), news), cancel);
  const card = form("card stack", () => enter(fields.typed()),
    h("h1", "", "Hotbay"),
    h("p", "muted", "A small world whose every rule is a module. Change one, and keep playing."),
    waiting, problem,
  );
  const screen = h("main", "login", drawVista(), card);
  /** The client that is logging in or playing. */
  let latest: Client | undefined;
  document.body.append(screen);

  let offers: LoginOptions | undefined;
  while (!(offers = await loginOptions(SERVER).catch(() => undefined))) {
    problem.textContent = "The server does not answer.";
    await pause();
  }
  const taken = offers;
  const fields = loginFields(taken);
  waiting.before(fields.element);

  function wait(why: string): void {
    [news.textContent, problem.textContent] = [why, ""];
    [fields.element.hidden, waiting.hidden] = [true, false];
  }

  function ask(why: string): void {
    sessionStorage.removeItem(TOKEN_KEY);
    problem.textContent = why;
    [fields.element.hidden, waiting.hidden] = [false, true];
  }

  async function comeBack(loginToken: string, after?: Client, why = "Coming back…"): Promise<void> {
    wait(why);
    if (after) await pause();
    if (latest === after) await enter({ loginToken });
    else ask("");
  }

  async function enter(login: Credentials): Promise<void> {
    const client = (latest = new Client({ url: SERVER, login }));
    const game = play(client, taken);
    const unqueue = client.on("queued", ({ place }) => wait(`The server is full. You are number ${place} in the queue.`));
    problem.textContent = "";
    try {
      await client.connect();
    } catch (error) {
      if (!("loginToken" in login)) ask(explain(error, "That name and password do not go together."));
      else if (mayPass(error)) void comeBack(login.loginToken, client, error instanceof LoginError ? explain(error) : undefined);
      else ask(explain(error, LOGIN_ENDED));
      return;
    }
    unqueue();
    fields.forget();
    sessionStorage.setItem(TOKEN_KEY, client.loginToken);
    screen.replaceWith(game);
    client.on("closed", (end) => {
      game.replaceWith(screen);
      if (mayPass(end) && client.loginToken) void comeBack(client.loginToken, client);
      else ask(explain(end));
    });
  }

  const kept = sessionStorage.getItem(TOKEN_KEY);
  if (kept) {
    await comeBack(kept);
  } else {
    ask("");
    card.querySelector("input")?.focus();
  }
}
