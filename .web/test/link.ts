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

/** A loopback address that nothing listens on, for a server whose link must be there before it is. */
export async function freeAddress(): Promise<string> {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return `127.0.0.1:${port}`;
}

/** Opens a slow way to a server, by default with a round trip of 100 ms, and gives its URL. It lasts as long as the process. */
export async function slowLink(server: string, delayMs: Delay = () => 50): Promise<string> {
  const link = createServer((front) => {
    const back = connect(Number(new URL(server).port), "127.0.0.1");
    pass(front, back, delayMs);
    pass(back, front, delayMs);
  });
  await once(link.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(link.address() as AddressInfo).port}`;
}
