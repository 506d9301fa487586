// A scripted server, for what a real one cannot be made to do on demand.
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { json as readJSON } from "node:stream/consumers";
import { after, type TestContext } from "node:test";
import { WebSocketServer, type WebSocket } from "ws";
import { until } from "../../../.web/test/server.js";
import { concat, uvarint } from "../src/bytes.js";
import { encode, Splitter, Type } from "../src/frames.js";
import { Client, type ClientOptions, type CloseError, type Credentials, type Refusal } from "../src/index.js";

export const frame = (type: number, ...body: number[]) => concat([uvarint(body.length + 1), Uint8Array.of(type, ...body)]);
// Tick 1: a reset to scene "s" at 20 Hz, and entity 7 as the player.
const VIEW = frame(Type.view, 1, 0, 0, 7, 1, 115, 0, 20, 0, 0, 0, 0, 1, 6, 7, 1, 1, 0, 0, 0);

export const GRANT = { token: Buffer.alloc(32).toString("base64"), player: "18446744073709551615", name: "ada", heartbeat_ms: 60_000, resume_ms: 120_000 };

interface Peer {
  readonly socket: WebSocket;
  readonly link: number;
  readonly received: number;
  readonly frames: { type: number; body: Uint8Array }[];
}

// They outlive each test's clients, whose goodbyes they answer.
const realms: { stop(): void }[] = [];
after(() => realms.forEach((realm) => realm.stop()));

/** Takes any login that `refuse` lets through, with `reply` added to its answer. It brings each link up, answers a goodbye, and says nothing else. */
export async function scripted({ heartbeatMs = 60_000, resumeMs = 120_000, view = VIEW, reply = {} } = {}) {
  const realm = {
    url: "",
    logins: [] as Record<string, unknown>[],
    /** The answers to the next requests for a map. */
    maps: [] as (object | undefined)[],
    /** How many of the client's frames a new link acknowledges. */
    taken: 0,
    peers: [] as Peer[],
    /** The questions about sessions, and the status that answers them. */
    questions: [] as unknown[],
    sessionStatus: 204,
    /** While this is set, no request is answered. */
    paused: false,
    unanswered: 0,
    refuse: (() => undefined) as (login: Record<string, unknown>) => object | undefined,
    /** Replaces the start of a link. */
    greet: undefined as ((socket: WebSocket) => void) | undefined,
    peer: (i: number) => until(`link ${i}`, () => realm.peers[i]),
    stop() {
      for (const socket of sockets.clients) socket.terminate();
      http.close().closeAllConnections();
    },
  };
  const logIn: RequestListener = (request, response) => void readJSON(request).then((body) => {
    if (request.url === "/session") {
      realm.questions.push(body);
      response.writeHead(realm.sessionStatus).end();
      return;
    }
    realm.logins.push(body as Record<string, unknown>);
    const refusal = realm.refuse(body as Record<string, unknown>);
    const grant = { ...GRANT, heartbeat_ms: heartbeatMs, resume_ms: resumeMs, ...reply };
    response.writeHead(refusal ? 403 : 200).end(JSON.stringify(refusal ?? grant));
  });
  const giveMap: RequestListener = (_, response) => {
    const map = realm.maps.shift();
    response.writeHead(map ? 200 : 503).end(JSON.stringify(map));
  };
  const http = createServer((request, response) => {
    if (realm.paused) realm.unanswered++;
    else if (request.method !== "GET") logIn(request, response);
    else if (request.url === "/login") response.end("{}");
    else giveMap(request, response);
  });
  const sockets = new WebSocketServer({ server: http }).on("connection", (socket) => socket.once("message", (hello: Buffer) => {
    if (realm.greet) {
      realm.greet(socket);
      return;
    }
    const peer: Peer = { socket, link: hello.readUInt32LE(0), received: Number(hello.readBigUInt64LE(4)), frames: [] };
    const splitter = new Splitter();
    socket.on("message", (piece: Buffer) => {
      peer.frames.push(...splitter.push(piece));
      if (peer.frames.at(-1)?.type === Type.close) socket.close(4000);
    });
    socket.send(concat([encode.ack(realm.taken), view]));
    realm.peers.push(peer);
  }));
  await once(http.listen(0, "127.0.0.1"), "listening");
  realm.url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  realms.push(realm);
  return realm;
}

export async function join(t: TestContext, url: string, login: Credentials = { guest: "ada" }, options: Partial<ClientOptions> = {}) {
  const client = new Client({ url, login, ...options });
  const refusals: Refusal[] = [];
  client.on("refused", (refusal) => refusals.push(refusal));
  const closed = new Promise<CloseError>((resolve) => client.on("closed", resolve));
  t.after(() => client.close());
  await client.connect();
  return { client, refusals, closed };
}
