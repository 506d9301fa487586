import { Api, describe, isSilence, Refusal } from "./api.js";
import { audit } from "./audit.js";
import { commands } from "./commands.js";
import { h, show } from "./dom.js";
import { faults } from "./faults.js";
import { age, clock, count } from "./format.js";
import { indexes } from "./indexes.js";
import { ledger } from "./ledger.js";
import { logs } from "./logs.js";
import { messages } from "./messages.js";
import { modules } from "./modules.js";
import { nodes } from "./nodes.js";
import { players } from "./players.js";
import { scenes } from "./scenes.js";
import { servers } from "./servers.js";
import { swaps } from "./swaps.js";
import type { Status } from "./types.js";
import { route, Visit, type View } from "./visit.js";
import { badge, button, field, form, note, toasts, withdrawGoodNews } from "./widgets.js";

const VIEWS = new Map<string, View>(Object.entries({ modules, faults, swaps, scenes, messages, players, indexes, ledger, commands, nodes, servers, logs, audit }));
const TOKEN = "hotbay.token";
const STATUS_MS = 2000;
const STATUS_PATIENCE_MS = 5000;
const SHOWN_PROBLEMS = 5;

/** A problem without its figures, which change while it lasts. */
const gist = (problem: string) => problem.replace(/\d[\d.hms]*/g, "");
const brand = () => h("div", "brand", h("span", { className: "mark", ariaHidden: "true" }, "H"), "Hotbay");

function signOut(): void {
  sessionStorage.removeItem(TOKEN);
  location.reload();
}

/** Moves a token from the address to this tab's storage, so that it stays out of links and bookmarks. */
function takeToken(): boolean {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!token) return false;
  sessionStorage.setItem(TOKEN, new URLSearchParams(`t=${token.replaceAll("+", "%2B").replaceAll("&", "%26")}`).get("t") ?? "");
  history.replaceState(null, "", location.pathname);
  return true;
}

async function signIn(token: string): Promise<void> {
  const api = new Api(token);
  try {
    const status = await api.get<Status>("api/status", undefined, STATUS_PATIENCE_MS);
    sessionStorage.setItem(TOKEN, token);
    openConsole(api, status);
  } catch (error) {
    const wrong = error instanceof Refusal && error.status === 401;
    if (wrong) sessionStorage.removeItem(TOKEN);
    askForToken(wrong ? "That is not this server's token." : `The server cannot be asked: ${describe(error)}`);
  }
}

function askForToken(problem = ""): void {
  const token = h("input", { type: "password", required: true, autocomplete: "off" });
  document.body.replaceChildren(
    form("card stack sign-in", () => signIn(token.value.trim()),
      brand(),
      field("Token", token),
      note("Use your own, from hotbay operator add. The server's is HOTBAY_TOKEN, or else in data/admin.token. A viewer's is in data/viewer.token."),
      h("p", { className: "problem", role: "alert" }, problem),
      h("button", "solid", "Sign in"),
    ),
  );
  token.focus();
}

function summary({ realm, ready, uptime_s, modules }: Status, reached: boolean): HTMLElement[] {
  const figure = (n: number, what: string) => h("span", "", h("b", "", count(n)), ` ${what}${n === 1 ? "" : "s"}`);
  const state = reached ? badge(ready ? "ready" : "not ready", ready ? "good" : "warn") : badge("no answer", "bad");
  const lent = realm.away > 0 && h("span", "", h("b", "", count(realm.away)), " in matches");
  const figures = [figure(realm.players, "player"), lent, figure(realm.scenes, "scene"), figure(modules, "module"), h("span", "", `up ${age(uptime_s)}`)];
  return [h("h1", "", realm.realm, realm.node && h("span", "muted", ` via ${realm.node}`)), state, h("div", "figures", figures)];
}

function openConsole(api: Api, status: Status): void {
  const nav = h("nav", "");
  const top = h("header", "top");
  const banners = h("div", { className: "banners", role: "alert" });
  const main = h("main", "");
  const account = h("div", "account", h("span", { title: `Scopes: ${status.scopes.join(", ")}` }, badge(status.operator)), button("Sign out", signOut, "link"));
  document.body.replaceChildren(h("div", "shell", h("aside", "", brand(), nav, account), h("div", "page", top, banners, main)), toasts);

  const failures = new Map<object, unknown>();
  const report = (poll: object, error: unknown) => {
    if (error instanceof Refusal && error.status === 401) signOut();
    if (error === undefined) failures.delete(poll);
    else failures.set(poll, error);
    const silent = failures.has(updateStatus);
    const silence = `The server does not answer, so what is shown is from ${clock(heard)} or before. The console keeps trying.`;
    const causes = [...failures.values()].map((cause) => (isSilence(cause) ? silence : describe(cause)));
    const down = status.realm.store.down;
    const problems = [...new Set([...causes, ...(down ? [`Nothing can be saved: ${down}`] : []), ...status.problems])];
    const hidden = problems.length - SHOWN_PROBLEMS;
    show(banners, problems.slice(0, SHOWN_PROBLEMS).map((text) => h("p", "", text)), hidden > 0 && h("p", "", `And ${hidden} more, which hotbay status lists.`));
    show(top, summary(status, !silent));
    main.classList.toggle("stale", silent);
  };
  let heard = new Date().toISOString();
  const updateStatus = async () => {
    const before = status.problems.map(gist);
    status = await api.get<Status>("api/status", undefined, STATUS_PATIENCE_MS);
    heard = new Date().toISOString();
    if (status.problems.some((problem) => !before.includes(gist(problem)))) withdrawGoodNews();
  };
  const shell = new Visit(api, status.scopes, report);
  shell.poll(STATUS_MS, updateStatus);

  let current = "";
  let visit: Visit | undefined;
  const navigate = () => {
    const [asked = ""] = route();
    const name = VIEWS.has(asked) ? asked : "modules";
    window.scrollTo(0, 0);
    if (name === current) {
      visit?.refresh();
      return;
    }
    visit?.end();
    current = name;
    visit = new Visit(api, status.scopes, report);
    const title = (view: string) => view.charAt(0).toUpperCase() + view.slice(1);
    show(nav, [...VIEWS.keys()].map((view) => h("a", { href: `#/${view}`, ariaCurrent: view === name ? "page" : null }, title(view))));
    document.title = `${title(name)} · ${status.realm.realm} · Hotbay`;
    const root = h("div", "stack");
    main.replaceChildren(root);
    VIEWS.get(name)?.(root, visit);
  };
  window.addEventListener("hashchange", navigate);
  document.addEventListener("visibilitychange", () => [shell, visit].forEach((each) => each?.refresh()));
  navigate();
}

// The second half of a double click would act again, or answer the dialog that the first has opened.
window.addEventListener("click", (event) => {
  if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("button:not(.repeats)")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
// A file that is dropped where nothing takes it would make the browser leave the console.
for (const type of ["dragover", "drop"] as const) {
  window.addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
window.addEventListener("hashchange", () => takeToken() && location.reload());
takeToken();
const kept = sessionStorage.getItem(TOKEN);
if (kept) void signIn(kept);
else askForToken();
