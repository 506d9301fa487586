import assert from "node:assert/strict";
import { test } from "node:test";
import { openBrowser, openPage, shoot } from "./browser.js";
import { slowLink } from "./link.js";
import { startServer, until } from "./server.js";

/** 75 ms, give or take 20. One piece in 50 is lost, and holds up the rest until TCP has sent it again. */
const delayMs = (piece: number) => 55 + ((piece * 17) % 41) + (piece % 50 === 0 ? 170 : 0);

test("the arena is played over a link with a round trip of 150 ms", async (t) => {
  const server = await startServer({ game: "arena" });
  t.after(() => server.stop());
  const url = await slowLink(server.url, delayMs);
  const browser = await openBrowser();
  t.after(() => browser.close());
  const { page, problems } = await openPage(browser, `${url}/?name=ada`, undefined, 33);

  await page.getByText(/Round trip [1-9]\d\d ms/).waitFor();
  assert.equal(await page.locator("tbody tr").count(), 4);

  /** Where on the page the canvas has a fighter of a colour, going by a patch too wide for a tracer. */
  const where = (red: number, green: number) => page.evaluate(([red, green]) => {
    const canvas = document.querySelector("canvas");
    const drawing = canvas?.getContext("2d");
    if (!canvas || !drawing) throw new Error("the page has no canvas");
    const { data, width } = drawing.getImageData(0, 0, canvas.width, canvas.height);
    const has = (pixel: number) => data[4 * pixel] === red && data[4 * pixel + 1] === green && data[4 * pixel + 3] === 255;
    const box = canvas.getBoundingClientRect();
    for (let p = 0; p < data.length / 4; p += 3) {
      if (has(p) && has(p - 12) && has(p + 12) && has(p - 12 * width) && has(p + 12 * width)) {
        return { x: box.left + ((p % width) * box.width) / width, y: box.top + (Math.floor(p / width) * box.width) / width };
      }
    }
    return undefined;
  }, [red, green]);

  // She chases a bot, and fires all that she has at it.
  await page.mouse.move(400, 300);
  await page.mouse.down();
  let round = 0;
  await until("she has downed a bot", async () => {
    const [own, bot] = [await where(0x6f, 0xd3), await where(0xff, 0x7a)];
    if (own && bot) {
      await page.mouse.move(bot.x, bot.y);
      const across = Math.abs(bot.x - own.x) > Math.abs(bot.y - own.y);
      await page.keyboard.press(across ? (bot.x > own.x ? "KeyD" : "KeyA") : bot.y > own.y ? "KeyS" : "KeyW", { delay: 70 });
      await page.mouse.click(bot.x, bot.y, { button: "right" });
      if (round % 10 === 0) await page.keyboard.press("Space");
      if (round++ === 15) await shoot(page, "arena-fight");
    }
    return (await page.locator("tr.own td").nth(1).textContent()) !== "0";
  });
  await page.getByText(/^ada downed Bot \d$/).first().waitFor();
  await shoot(page, "arena");
  assert.deepEqual(problems, []);
  assert.doesNotMatch(server.log(), /"level":"(WARN|ERROR)","msg":"a handler/);
});
