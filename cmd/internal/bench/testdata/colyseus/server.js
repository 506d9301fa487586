// The peer of the echo, latency and crowd benchmarks: two Colyseus rooms, on a free port of loopback.
import { Room, defineRoom, defineServer } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

class Echo extends Room {
  onCreate() {
    this.onMessageBytes(0, (client, bytes) => client.sendBytes(0, bytes));
  }
}

const Player = schema({ x: t.float32(), y: t.float32() });
const State = schema({ players: t.map(Player) });
const speed = 5;

class Crowd extends Room {
  state = new State();
  courses = new Map();

  onCreate() {
    const set = (client, angle, left) => Object.assign(this.courses.get(client.sessionId), { dx: Math.cos(angle), dy: Math.sin(angle), left });
    this.onMessage("steer", (client, angle) => set(client, angle, Infinity));
    this.onMessage("move", (client, [x, y]) => {
      const { player } = this.courses.get(client.sessionId);
      set(client, Math.atan2(y - player.y, x - player.x), Math.hypot(x - player.x, y - player.y));
    });
    this.setSimulationInterval((ms) => {
      for (const course of this.courses.values()) {
        const step = Math.min((speed * ms) / 1000, course.left);
        course.player.x += course.dx * step;
        course.player.y += course.dy * step;
        course.left -= step;
      }
    }, 50);
  }

  onJoin(client) {
    const player = new Player({ x: 200 + Math.random() * 112, y: 200 + Math.random() * 112 });
    this.state.players.set(client.sessionId, player);
    this.courses.set(client.sessionId, { player, dx: 0, dy: 0, left: 0 });
  }

  onLeave(client) {
    this.state.players.delete(client.sessionId);
    this.courses.delete(client.sessionId);
  }
}

// The clients share this machine, and may be too busy to answer pings in time.
const transport = new WebSocketTransport({ pingMaxRetries: 100 });
await defineServer({ transport, greet: false, rooms: { echo: defineRoom(Echo), crowd: defineRoom(Crowd) } }).listen(0, "127.0.0.1");
console.log(`listening http://127.0.0.1:${transport.server.address().port}`);
