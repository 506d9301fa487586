import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

/** How long a test waits for anything. It is generous, because only a failing test waits it out. */
export const PATIENCE_MS = 120_000;

/** The repository, seen from where this file is compiled to. */
export const ROOT = fileURLToPath(new URL("../../../../", import.meta.url));

export const run = promisify(execFile);

/** Waits until `probe` gives something truthy, and returns that. */
export async function until<T>(what: string, probe: () => T | Promise<T>, patienceMs = PATIENCE_MS): Promise<NonNullable<Exclude<T, false>>> {
  const deadline = Date.now() + patienceMs;
  while (Date.now() < deadline) {
    const value = await probe();
    if (value) return value as NonNullable<Exclude<T, false>>;
    await sleep(50);
  }
  throw new Error(`waited in vain for ${what}`);
}

/** A real server on free loopback ports, with its own copy of a game. */
export interface Server {
  readonly url: string;
  readonly adminURL: string;
  readonly token: string;
  readonly dir: string;
  /** Runs the hotbay command in the game's folder, aimed at this server, and returns its output. */
  hotbay(...args: string[]): Promise<string>;
  log(): string;
  /** Stops the server with SIGTERM, and removes its folder. */
  stop(): Promise<void>;
}

export interface ServerOptions {
  /** The game to serve: the sample game, unless it is "arena". */
  readonly game?: "game" | "arena";
  /** Changes the copy of the game before it is served. */
  readonly prepare?: (dir: string) => Promise<void>;
  readonly flags?: readonly string[];
}

export async function startServer({ game = "game", prepare, flags = [] }: ServerOptions = {}): Promise<Server> {
  const built = process.env.HOTBAY_TEST_DIR;
  if (!built) throw new Error("HOTBAY_TEST_DIR must name a folder with the hotbay program and a built game; .ci/web makes one");
  const program = join(built, "hotbay");
  const dir = await mkdtemp(join(tmpdir(), "hotbay-web-"));
  await cp(join(built, game), dir, { recursive: true, preserveTimestamps: true });
  await prepare?.(dir);

  const token = crypto.randomUUID();
  const env = { ...process.env, HOTBAY_TOKEN: token };
  const addresses = ["--http", "--kcp", "--admin"].flatMap((flag) => [flag, "127.0.0.1:0"]);
  const child = spawn(program, ["serve", dir, "--json", "--guests", "--cache", join(built, "cache"), ...addresses, ...flags], { env });
  const ended = once(child, "close");
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  let log = "";
  child.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()));
  const stop = async () => {
    child.kill("SIGTERM");
    await ended;
    process.off("exit", kill);
    await rm(dir, { recursive: true, force: true });
  };

  for await (const line of createInterface(child.stdout)) {
    const { http: url, admin: adminURL } = JSON.parse(line) as { http: string; admin: string };
    const aimed = { cwd: dir, env: { ...env, HOTBAY_SERVER: url, HOTBAY_ADMIN: adminURL } };
    return { url, adminURL, token, dir, stop, log: () => log, hotbay: async (...args) => (await run(program, args, aimed)).stdout };
  }
  await stop();
  throw new Error(`the server did not start:\n${log}`);
}
