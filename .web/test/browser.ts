import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, type Browser, type Locator, type Page } from "playwright-core";
import { PATIENCE_MS } from "./server.js";

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 390, height: 720 };
/** A usual phone, a narrow one, and one on its side. */
export const PHONES = [PHONE, { width: 320, height: 568 }, { width: 667, height: 320 }];

/** Without a GPU, drawing at full rate would starve the server under test. */
const FRAME_MS = 200;
const DOUBLE_CLICK_MS = 250;

/** Starts the Chromium that CHROMIUM names, or else the one on PATH. */
export function openBrowser(): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = folders.flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name))).find((path) => existsSync(path));
  const executablePath = process.env.CHROMIUM ?? found;
  if (!executablePath) throw new Error("there is no chromium on PATH; install it, or set CHROMIUM");
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
  });
}

/**
 * Opens a page in a fresh profile. `problems` collects what must never happen: an uncaught
 * error, a breach of the Content-Security-Policy, a dialog, and a request off loopback.
 */
export async function openPage(browser: Browser, url: string, viewport = DESKTOP, frameMs = FRAME_MS): Promise<{ page: Page; problems: string[] }> {
  const context = await browser.newContext({ viewport, ignoreHTTPSErrors: url.startsWith("https://127.0.0.1:"), hasTouch: viewport === PHONE });
  context.setDefaultTimeout(PATIENCE_MS);
  await context.addInitScript((ms) => {
    window.requestAnimationFrame = (draw) => window.setTimeout(() => draw(performance.now()), ms);
    window.cancelAnimationFrame = (id) => window.clearTimeout(id);
  }, frameMs);
  const problems: string[] = [];
  await context.route(({ hostname }) => hostname !== "127.0.0.1" && hostname !== "localhost", (route) => {
    problems.push(`a request to ${route.request().url()}`);
    return route.abort();
  });
  const page = await context.newPage();
  page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
  page.on("console", (message) => /Content.Security.Policy|Trusted/.test(message.text()) && problems.push(message.text()));
  page.on("dialog", (dialog) => {
    problems.push(`a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  await page.goto(url);
  return { page, problems };
}

/** A double click at a human's pace, whose second half comes after the first one's answer. */
export async function slowDoubleClick(target: Locator): Promise<void> {
  await target.hover();
  const { x, y, width, height } = (await target.boundingBox()) ?? { x: 0, y: 0, width: 0, height: 0 };
  const at = { x: x + width / 2, y: y + height / 2, button: "left" } as const;
  const tools = await target.page().context().newCDPSession(target.page());
  // The events carry their own times, so a busy machine does not make two single clicks of them.
  const start = Date.now();
  for (const clickCount of [1, 2]) {
    const afterMs = (clickCount - 1) * DOUBLE_CLICK_MS;
    await sleep(afterMs);
    for (const type of ["mousePressed", "mouseReleased"] as const) {
      await tools.send("Input.dispatchMouseEvent", { type, ...at, clickCount, timestamp: (start + afterMs) / 1000 });
    }
  }
  await tools.detach();
}

/** Saves a screenshot into the folder that HOTBAY_SHOTS names, if it is set. */
export async function shoot(page: Page, name: string): Promise<void> {
  const folder = process.env.HOTBAY_SHOTS;
  if (!folder) return;
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
  await page.screenshot({ path: join(folder, `${name}.png`), animations: "disabled" });
}
