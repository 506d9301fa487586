import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { Keeper, Zoo, ZooCage, ZooColour } from "./messages/index.js";

const hex = (zoo: Partial<Zoo>) => Buffer.from(Zoo.encode(zoo)).toString("hex");

const written = hex({
  oneDouble: -1.5, oneFloat: 0.25, oneInt32: -3, oneInt64: -9007199254740993n, oneUint32: 4294967295,
  oneUint64: 18446744073709551615n, oneSint32: -7, oneSint64: -8n, oneFixed32: 4000000000, oneFixed64: 10n,
  oneSfixed32: -11, oneSfixed64: -12n, oneBool: true, oneString: "é🦉", oneBytes: Uint8Array.of(0, 255), colour: ZooColour.Infrared,
  cage: { label: "owls", animalIds: [1, 300] }, maybeInt32: 0,
  byString: new Map([["a", ZooCage.create({ label: "b" })]]), choice: { case: "word", value: "" },
});

function echo(line: string): string {
  let zoo;
  try {
    zoo = Zoo.decode(Buffer.from(line, "hex"));
  } catch (error) {
    assert.match(String(error), /does not decode/);
    return "!";
  }
  return hex(zoo);
}

const trials = readFileSync("trials.txt", "utf8").split("\n").slice(0, -1);
writeFileSync("results.txt", [written, ...trials.map(echo), ""].join("\n"));

const owls = ZooCage.encode({ label: "owls" });
const values: Record<string, number | Uint8Array> = { coins: 5, "zoo.fed": 1, hat: -1, home: owls };
const entity = { get: (name: string) => values[name], entries: () => new Map([["7", owls]]) };
assert.deepEqual(
  [Keeper.coins(entity), Keeper.fed(entity), Keeper.hat(entity), Keeper.home(entity).label, Keeper.cages(entity).get(7n)?.label, Keeper.motto(entity)],
  [5n, true, ZooColour.Infrared, "owls", "owls", ""],
);
