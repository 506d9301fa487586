import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import ts from "typescript";

/** The files of the project that one imports, for their types or their code. */
function importsOf(file: string): string[] {
  return ts.preProcessFile(readFileSync(file, "utf8")).importedFiles
    .filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName }) => join(dirname(file), fileName.replace(/\.js$/, ".ts")));
}

test("no file of the sample game's page imports itself by way of others", () => {
  const folder = "modules/web";
  const sound = new Set<string>();
  const visit = (file: string, path: string[]) => {
    assert.ok(!path.includes(file), `these import each other in a circle: ${[...path.slice(path.indexOf(file)), file].join(" > ")}`);
    if (sound.has(file)) return;
    for (const imported of importsOf(file)) visit(imported, [...path, file]);
    sound.add(file);
  };
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    if (name.endsWith(".ts")) visit(join(folder, name), []);
  }
  assert.ok(sound.has(join(folder, "main.ts")));
});
