import { copyFile, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT, startServer, type Server, type ServerOptions } from "./server.js";

export const BUY = 5000;

export const field = (width: number) =>
  `<map orientation="orthogonal" width="${width}" height="8" tilewidth="1" tileheight="1"><objectgroup name="zones"/></map>`;

/** Serves a game with a map, two scenes and the source of the module stall, which is not loaded yet. */
export function startStall(settings = "", { prepare, flags }: ServerOptions = {}): Promise<Server> {
  return startServer({
    game: "arena",
    flags,
    prepare: async (dir) => {
      for (const folder of ["modules", "maps", "stall"]) {
        await rm(join(dir, folder), { recursive: true, force: true });
        await mkdir(join(dir, folder));
      }
      await copyFile(join(ROOT, "engine/internal/drills/testdata/stall/main.go"), join(dir, "stall", "main.go"));
      await writeFile(join(dir, "maps", "field.tmx"), field(8));
      const scenes = ["town", "lab"].map((name) => `[[scene]]\nname = "${name}"\nmaps = ["field.tmx"]\n`).join("");
      await writeFile(join(dir, "hotbay.toml"), `${settings}\n[module.stall.settings]\nprice = 5\n${scenes}`);
      await prepare?.(dir);
    },
  });
}

/** Builds VERSION.wasm for each version. A suffix, as in "1.0.0b", gives other bytes under the same label. */
export async function buildStalls(server: Server, ...versions: string[]): Promise<void> {
  await server.hotbay("build", "stall", "-o", "stall.wasm");
  const code = await readFile(join(server.dir, "stall.wasm"), "latin1");
  for (const version of versions) {
    const edited = code.replaceAll("stall-1.0.0", `stall-${version.slice(0, 5)}`).replaceAll("is jammed", `is jamme${version.slice(5) || "d"}`);
    await writeFile(join(server.dir, `${version}.wasm`), edited, "latin1");
  }
}
