import assert from "node:assert/strict";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { openBrowser, openPage, shoot } from "./browser.js";
import { ROOT, run, startServer } from "./server.js";

const TSC = join(ROOT, ".web/node_modules/typescript/bin/tsc");
const HOTBAY = join(process.env.HOTBAY_TEST_DIR ?? "", "hotbay");

test("the tutorial's game is played in a browser, and a renamed field breaks its page at the right line", async (t) => {
  const tutorial = await readFile(join(ROOT, "docs/tutorial.md"), "utf8");
  const [request = "", rules = ""] = Array.from(tutorial.matchAll(/^```sh\n(cat [^]*?)^```$/gm), (block) => block[1]);
  const written = request.split("\n").filter((line) => !/^(cat |mkdir |END$|$)/.test(line));
  assert.ok(written.length <= 30, `the first request takes ${written.length} lines`);

  const server = await startServer({
    async prepare(dir) {
      await rm(dir, { recursive: true });
      await run(HOTBAY, ["new", dir, "--template", "empty"]);
      await run("bash", ["-ec", request + rules], { cwd: dir });
      await run(HOTBAY, ["build", dir]);
    },
  });
  t.after(() => server.stop());
  const browser = await openBrowser();
  t.after(() => browser.close());
  const { page, problems } = await openPage(browser, `${server.url}/?name=ann`);
  const says = (words: string) => page.locator("output").getByText(words, { exact: true }).waitFor();
  const press = (name: string) => page.getByRole("button", { name }).click();
  await page.waitForFunction(() => document.querySelector("canvas")?.hasAttribute("width"));
  await press("Greet");
  await says("Hello to you too, ann");
  await page.getByLabel("Words").fill("");
  await press("Greet");
  await says("say something");
  await press("Dig");
  await says("cold");
  await server.hotbay("player", "set", "ann", "gems", "3");
  await page.waitForFunction(() => document.title === "3 gems");
  await shoot(page, "tutorial");
  assert.deepEqual(problems, []);

  const { page: admin } = await openPage(browser, server.adminURL);
  await admin.locator("input[type=password]").fill(server.token);
  await admin.keyboard.press("Enter");
  await admin.getByRole("link", { name: "Messages" }).click();
  await admin.getByRole("link", { name: "1001 Greeting" }).click();
  await admin.getByText("tracing").waitFor();
  await admin.getByLabel("Message ID").fill("Greet");
  assert.equal(await admin.getByLabel("Payload").inputValue(), `{"words":""}`);
  await admin.getByLabel("Payload").fill(`{"words":"Ahoy"}`);
  await admin.getByLabel("Player or scene").fill("ann");
  await admin.getByRole("button", { name: "Send" }).click();
  await admin.getByText(`{"text":"Ahoy to you too, ann"}`).waitFor();
  await shoot(admin, "tutorial-console");

  const schema = join(server.dir, "messages/hunt.proto");
  const edit = async (old: string, now: string) => writeFile(schema, (await readFile(schema, "utf8")).replace(old, now));
  await edit("int32 gems = 2", "sint32 gems = 2");
  await server.hotbay("build", "modules/hunt", "-o", "hunt.wasm");
  await admin.getByRole("link", { name: "Modules" }).click();
  await admin.locator("input[type=file]").setInputFiles(join(server.dir, "hunt.wasm"));
  await admin.getByText("Found.gems was int32 and is now sint32").waitFor();
  await admin.getByRole("button", { name: "Load by force" }).click();
  await admin.locator(".toasts").getByText("replaced").waitFor();

  await edit("string heat", "string warmth");
  await server.hotbay("generate");
  const line = (await readFile(join(server.dir, "web/main.ts"), "utf8")).split("\n").findIndex((text) => text.includes(".heat")) + 1;
  const onlyError = new RegExp(`^web/main.ts\\(${line},\\d+\\): error TS2339: Property 'heat' .*\\n$`);
  await assert.rejects(run("node", [TSC], { cwd: server.dir }), { stdout: onlyError });
});
