import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

/** How long the nth piece of a connection takes one way. */
type Delay = (piece: number) => number;

function pass(from: Socket, to: Socket, delayMs: Delay): void {
  let pieces = 0;
  let passed = Promise.resolve();
  from.setNoDelay().unref();
  from.on("data", (bytes) => {
    const arrived = new Promise((done) => setTimeout(done, delayMs(++pieces)));
    passed = passed.then(() => arrived).then(() => void to.write(bytes));
  });
  from.on("error", () => undefined);
  from.on("close", () => void passed.then(() => to.end()));
}

/**
 * Opens a slow way to a server, by default with a round trip of 100 ms, and gives its URL. It lasts as long as the process.
 * The server's URL is read at each connection, so a server can be told this one before it has its own.
 */
export async function slowLink(server: () => string, delayMs: Delay = () => 50): Promise<string> {
  const link = createServer((front) => {
    const back = connect(Number(new URL(server()).port), "127.0.0.1");
    pass(front, back, delayMs);
    pass(back, front, delayMs);
  });
  await once(link.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(link.address() as AddressInfo).port}`;
}
