import assert from "node:assert/strict";
import { join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { DESKTOP, openPage, PHONE, shoot } from "./browser.js";
import { slowLink } from "./link.js";
import type { Server } from "./server.js";

/** Works the console over a link with a round trip of 100 ms, and knows only what the page shows. */
export class Operator {
  private constructor(
    readonly page: Page,
    readonly problems: string[],
    /** The console's address at the near end of the link. */
    readonly url: string,
    private readonly server: Server,
  ) {}

  /** With "" as the token, the console asks for one. */
  static async open(browser: Browser, server: Server, token = server.token): Promise<Operator> {
    const url = (await slowLink(server.adminURL)).replace("http:", new URL(server.adminURL).protocol);
    const { page, problems } = await openPage(browser, token ? `${url}/#token=${token}` : url);
    if (token) await page.getByRole("navigation").waitFor();
    return new Operator(page, problems, url, server);
  }

  /** Opens the console once more in the same browser. */
  async openTab(view: string): Promise<Operator> {
    const tab = new Operator(await this.page.context().newPage(), this.problems, this.url, this.server);
    await tab.page.goto(`${this.url}/#token=${this.server.token}`);
    await tab.page.getByRole("navigation").waitFor();
    await tab.go(view);
    return tab;
  }

  async go(view: string): Promise<void> {
    await this.page.evaluate((hash) => (location.hash = hash), `#/${view}`);
  }

  sees(words: string | RegExp, within: string | Locator = "main"): Promise<void> {
    return this.find(within).getByText(words).filter({ visible: true }).first().waitFor();
  }

  /** Waits until the words are gone. */
  misses(words: string | RegExp, within: string | Locator = "main"): Promise<void> {
    return this.find(within).getByText(words).first().waitFor({ state: "hidden" });
  }

  row(words: string | RegExp, within = "main"): Locator {
    return this.find(within).getByRole("row").filter({ hasText: words }).first();
  }

  press(name: string, within: string | Locator = "main"): Promise<void> {
    return this.find(within).getByRole("button", { name, exact: true }).first().click();
  }

  follow(name: string, within: string | Locator = "main"): Promise<void> {
    return this.find(within).getByRole("link", { name, exact: true }).first().click();
  }

  fill(label: string, text: string): Promise<void> {
    return this.page.getByLabel(label, { exact: true }).fill(text);
  }

  /** Says yes to the open dialog, and waits for what the console then tells. */
  async confirm(verb: string, words: string): Promise<void> {
    if (process.env.HOTBAY_SHOTS) await this.look(`ask-${verb.replaceAll(" ", "-")}`);
    await this.press(verb, "dialog");
    await this.told(words);
  }

  async told(words: string): Promise<void> {
    await this.sees(words, ".toasts");
    await this.page.locator(".toast").evaluateAll((all) => all.forEach((toast) => toast.remove()));
  }

  /** Drags files and folders of the game's folder onto the page, as from a file manager. */
  async drop(...names: string[]): Promise<void> {
    const session = await this.page.context().newCDPSession(this.page);
    const data = { items: [], files: names.map((name) => join(this.server.dir, name)), dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"] as const) await session.send("Input.dispatchDragEvent", { type, x: 500, y: 90, data });
    await session.detach();
  }

  /** Checks that no text has become markup, and that the view fits a desktop and a phone. */
  async look(name: string): Promise<void> {
    const { page } = this;
    assert.equal(await page.locator("body :is(img, svg, script)").count(), 0);
    for (const [size, viewport] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
      await page.setViewportSize(viewport);
      await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
      await page.waitForFunction(() => [...document.querySelectorAll("canvas:not([hidden])")].every((c) => (c as HTMLCanvasElement).width === Math.round(c.clientWidth * devicePixelRatio)));
      await shoot(page, `console-${name}-${size}`);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is wider than a ${size}`);
    }
    assert.deepEqual(this.problems, []);
  }

  private find(within: string | Locator): Locator {
    return typeof within === "string" ? this.page.locator(within) : within;
  }
}
