import assert from "node:assert/strict";
import type { Browser, Locator, Page } from "playwright-core";
import { DESKTOP, openPage, PHONES, shoot } from "./browser.js";
import { slowLink } from "./link.js";
import { until } from "./server.js";

export const PASSWORD = "a long password";

/** Plays the sample game through the page's own controls, and knows only what the page shows. */
export class Player {
  private constructor(
    readonly page: Page,
    readonly problems: string[],
  ) {}

  /** The page reaches the server with a round trip of 100 ms. */
  static async open(browser: Browser, url: string, viewport = DESKTOP): Promise<Player> {
    const slow = await slowLink(url);
    const { page, problems } = await openPage(browser, slow.replace("127.0.0.1", new URL(url).hostname), viewport);
    return new Player(page, problems);
  }

  async logIn(name: string): Promise<void> {
    await this.page.getByLabel("Name").fill(name);
    await this.press("Play");
    await this.region("You").waitFor();
  }

  async register(name: string): Promise<void> {
    await this.press("Account");
    await this.page.getByLabel("Make a new account").check();
    await this.page.getByLabel("Password").fill(PASSWORD);
    await this.logIn(name);
  }

  region(name: string): Locator {
    return this.page.getByRole("region", { name, exact: true });
  }

  press(name: string, within: Page | Locator = this.page): Promise<void> {
    return within.getByRole("button", { name, exact: true }).click();
  }

  async panel(name: string): Promise<Locator> {
    if (!(await this.region(name).isVisible())) await this.press(name, this.page.getByRole("navigation"));
    return this.region(name);
  }

  async walkTo(place: string): Promise<void> {
    await this.press(`Walk to ${place}`, await this.panel("Places"));
  }

  async pick(name: string): Promise<void> {
    await this.press(name, await this.panel("Places"));
  }

  sees(text: string | RegExp, within: Page | Locator = this.page): Promise<void> {
    return within.getByText(text).first().waitFor();
  }

  isIn(place: string): Promise<void> {
    return this.sees(place, this.region("Whereabouts"));
  }

  async position(): Promise<{ x: number; y: number }> {
    const [x = NaN, y = NaN] = (await this.page.getByTitle("Position").innerText()).split(",").map(Number);
    return { x, y };
  }

  async gold(): Promise<number> {
    return Number(await this.region("You").getByTitle("Gold").innerText());
  }

  /** Attacks whatever is nearest, and heads for a place while no enemy is in sight, until something shows. */
  async fightUntil(done: Locator, place: string): Promise<void> {
    await until(`the fight at ${place} to end`, async () => {
      if (await done.isVisible()) return true;
      if (await this.region("Target").isVisible()) return false;
      await this.page.keyboard.press("f");
      if (!(await this.region("Target").isVisible())) await this.tryWalkTo(place);
      return false;
    });
  }

  /** Answers the question that a control has asked. */
  confirm(verb: string): Promise<void> {
    return this.press(verb, this.page.getByRole("dialog"));
  }

  /** Stops the page's scripts, as a browser does with a tab in the background, until `meanwhile` has ended. */
  async freeze(meanwhile: () => Promise<unknown>): Promise<void> {
    const tools = await this.page.context().newCDPSession(this.page);
    await tools.send("Debugger.enable");
    await tools.send("Debugger.pause");
    await meanwhile();
    await tools.detach();
  }

  /** Runs a check at each phone's size. */
  async onPhones(check: () => Promise<unknown>): Promise<void> {
    const own = this.page.viewportSize() ?? DESKTOP;
    for (const size of PHONES) {
      await this.page.setViewportSize(size);
      await check();
    }
    await this.page.setViewportSize(own);
  }

  /** Checks that something is wholly in sight on each phone, without scrolling. */
  hasInSight(part: Locator): Promise<void> {
    return this.onPhones(async () => {
      const shown = await part.evaluate((element) => new Promise<number>((resolve) => {
        new IntersectionObserver(([entry]) => resolve(entry?.intersectionRatio ?? 0)).observe(element);
      }));
      assert.ok(shown > 0.99, `${shown} of "${await part.innerText()}" shows at ${JSON.stringify(this.page.viewportSize())}`);
    });
  }

  /** Saves screenshots at every size, if they are wanted. */
  async shoot(name: string): Promise<void> {
    if (!process.env.HOTBAY_SHOTS) return;
    const own = this.page.viewportSize() ?? DESKTOP;
    for (const size of [DESKTOP, ...PHONES]) {
      await this.page.setViewportSize(size);
      await shoot(this.page, `game-${name}-${size.width}`);
    }
    await this.page.setViewportSize(own);
  }

  /** The player may be taken off the map at any moment, and the place with it. */
  private async tryWalkTo(place: string): Promise<void> {
    const button = (await this.panel("Places")).getByRole("button", { name: `Walk to ${place}` });
    await button.click({ timeout: 2000 }).catch(() => undefined);
  }
}
