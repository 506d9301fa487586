// Colyseus clients: node clients.js URL echo|turning|walking COUNT SECONDS
// They give the same input as Hotbay's bots, once all have joined.
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@colyseus/sdk";

const [url, mode, count, seconds] = process.argv.slice(2);
const client = new Client(url);
const rooms = [];
let trips = [];

const workloads = {
  echo: [100, (room) => room.sendBytes(0, new Uint8Array(new Float64Array([performance.now(), 0]).buffer))],
  turning: [200, (room) => room.send("steer", Math.random() * 2 * Math.PI)],
  walking: [
    3000,
    (room) => {
      const self = room.state.players.get(room.sessionId);
      const angle = Math.random() * 2 * Math.PI;
      room.send("move", [self.x + 20 * Math.cos(angle), self.y + 20 * Math.sin(angle)]);
    },
  ],
};

while (rooms.length < Number(count)) {
  const room = await client.joinOrCreate(mode === "echo" ? "echo" : "crowd");
  room.onMessage(0, (bytes) => trips.push(performance.now() - new DataView(bytes.buffer, bytes.byteOffset).getFloat64(0, true)));
  room.onLeave(() => {
    throw new Error("a client was disconnected");
  });
  rooms.push(room);
}
await sleep(500);
const [beat, act] = workloads[mode];
for (const room of rooms) {
  let next = performance.now() + Math.random() * beat;
  const again = () => setTimeout(() => (act(room), (next += beat), again()), next - performance.now());
  again();
}

const bytes = () => rooms.reduce((sum, room) => sum + room.connection.transport.ws._socket.bytesRead, 0);
await sleep(beat + seconds * 250);
trips = [];
const [before, started] = [bytes(), performance.now()];
console.log("measuring");
await sleep(seconds * 1000);
const each = (n) => n / count / ((performance.now() - started) / 1000);
trips.sort((a, b) => a - b);
const trip = (share) => trips[Math.floor(share * trips.length)] ?? 0;
console.log(`figures ${JSON.stringify({ bytes: each(bytes() - before), answers: each(trips.length), p50: trip(0.5), p99: trip(0.99) })}`);
