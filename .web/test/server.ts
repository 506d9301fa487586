import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFile, cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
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
  signal(signal: NodeJS.Signals): void;
  /** Ends the server by a signal, runs `meanwhile`, and starts it again at the same addresses. */
  restart(signal: NodeJS.Signals, meanwhile?: () => Promise<unknown>): Promise<void>;
  /** Stops the server with SIGTERM, and removes its folder. */
  stop(): Promise<void>;
}

export interface ServerOptions {
  /** The game to serve: the sample game, unless it is "arena". */
  readonly game?: "game" | "arena";
  /** Changes the copy of the game before it is served. */
  readonly prepare?: (dir: string) => Promise<void>;
  readonly flags?: readonly string[];
  readonly guests?: boolean;
}

/** Adds to a game's settings. */
export const withSettings = (more: string) => (dir: string) => appendFile(join(dir, "hotbay.toml"), `\n${more}\n`);

export async function edit(dir: string, file: string, change: (text: string) => string): Promise<void> {
  await writeFile(join(dir, file), change(await readFile(join(dir, file), "utf8")));
}

function built(name: string): string {
  const folder = process.env.HOTBAY_TEST_DIR;
  if (!folder) throw new Error("HOTBAY_TEST_DIR must name a folder with the hotbay program and a built game; .ci/web makes one");
  return join(folder, name);
}

/** Starts the hotbay command, which ends with this process at the latest. */
export function launch(args: readonly string[], env = process.env) {
  const child = spawn(built("hotbay"), args, { env });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  const ended = once(child, "close").then(() => process.off("exit", kill));
  return { child, end: (signal: NodeJS.Signals) => (child.kill(signal), ended) };
}

export async function startServer({ game = "game", prepare, flags = [], guests = true }: ServerOptions = {}): Promise<Server> {
  const dir = await mkdtemp(join(tmpdir(), "hotbay-web-"));
  await cp(built(game), dir, { recursive: true, preserveTimestamps: true });
  await prepare?.(dir);

  const token = crypto.randomUUID();
  const env = { ...process.env, HOTBAY_TOKEN: token };
  let running: ReturnType<typeof launch> | undefined;
  let log = "";
  const stop = async () => {
    await running?.end("SIGTERM");
    await rm(dir, { recursive: true, force: true });
  };
  const serve = async (addresses: Record<"http" | "kcp" | "admin", string>) => {
    const listen = (["http", "kcp", "admin"] as const).flatMap((name) => [`--${name}`, addresses[name].replace("http://", "")]);
    running = launch(["serve", dir, "--json", `--guests=${guests}`, "--cache", built("cache"), ...listen, ...flags], env);
    running.child.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()));
    for await (const line of createInterface(running.child.stdout)) return JSON.parse(line) as typeof addresses;
    await stop();
    throw new Error(`the server did not start:\n${log}`);
  };

  const addresses = await serve({ http: "127.0.0.1:0", kcp: "127.0.0.1:0", admin: "127.0.0.1:0" });
  const { http: url, admin: adminURL } = addresses;
  const aimed = { cwd: dir, env: { ...env, HOTBAY_SERVER: url, HOTBAY_ADMIN: adminURL } };
  return {
    url, adminURL, token, dir, stop,
    log: () => log,
    signal: (signal) => void running?.child.kill(signal),
    hotbay: async (...args) => (await run(built("hotbay"), args, aimed)).stdout,
    async restart(signal, meanwhile) {
      await running?.end(signal);
      await meanwhile?.();
      await serve(addresses);
    },
  };
}
