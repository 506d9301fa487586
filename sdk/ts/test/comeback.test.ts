import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../../../.web/test/server.js";
import { concat, toUTF8 } from "../src/bytes.js";
import { Type } from "../src/frames.js";
import { Client } from "../src/index.js";
import { frame, GRANT, join, scripted } from "./scripted.js";

const reply = { login_token: "lasting" };
const [TIMEOUT, REPLACED, BACKLOG, KICKED, SHUTDOWN, REFUSED, BANNED, REJOIN] = [2, 3, 4, 5, 6, 8, 11, 12];
const close = (code: number) => frame(Type.close, code, 0);

test("the client comes back with its token after each end that was nobody's wish, and after no other", async (t) => {
  const realm = await scripted({ reply });
  const { client } = await join(t, realm.url, { name: "ada", password: "secret" });
  for (const [i, code] of [TIMEOUT, BACKLOG, SHUTDOWN, REJOIN, REFUSED].entries()) {
    (await realm.peer(i)).socket.send(close(code));
    await realm.peer(i + 1);
    assert.deepEqual(realm.logins[i + 1], { login_token: client.loginToken, build: 1, url: realm.url, meshes: true, remember: true });
  }
  for (const [code, comebackMs] of [[REPLACED, 9000], [KICKED, 9000], [BANNED, 9000], [REFUSED, 9000], [SHUTDOWN, 0]] as const) {
    const other = await scripted({ reply });
    const { closed } = await join(t, other.url, undefined, { comebackMs });
    (await other.peer(0)).socket.send(close(code));
    await closed;
    assert.equal(other.logins.length, 1);
  }
});

test("a comeback ends with its cause when its time is up, and with the refusal of its token", async (t) => {
  const [gone, deaf, strict] = [await scripted({ reply }), await scripted({ reply }), await scripted({ reply })];
  const ends = [];
  for (const realm of [gone, deaf, strict]) ends.push((await join(t, realm.url, undefined, { comebackMs: 1500 })).closed);
  gone.refuse = () => ({ proxy: "no server" });
  deaf.greet = (socket) => socket.close(4000);
  strict.refuse = () => ({ code: "banned", message: "for a day", retry_after_ms: 1 });
  for (const realm of [gone, deaf, strict]) (await realm.peer(0)).socket.send(close(SHUTDOWN));
  assert.deepEqual((await Promise.all(ends)).map(({ code }) => code), ["shutdown", "timeout", "banned"]);
  assert.ok(deaf.logins.length <= 4, `${deaf.logins.length} logins, a second apart, were made in 1.5 s`);
});

test("a login keeps its place in the queue by its ticket, if the game listens", async (t) => {
  const realm = await scripted();
  realm.refuse = () => (realm.logins.length > 3 ? undefined : { code: "full", retry_after_ms: 1, queue_place: 4 - realm.logins.length, queue_ticket: "t" });
  await assert.rejects(join(t, realm.url), { code: "full" });
  const client = new Client({ url: realm.url, login: { guest: "ada" } });
  t.after(() => client.close());
  const places: number[] = [];
  client.on("queued", ({ place }) => places.push(place));
  await client.connect();
  assert.deepEqual([places, realm.logins.map((login) => login.queue_ticket)], [[2, 1], [undefined, undefined, "t", "t"]]);
});

test("a session moves to another node with no login, and its frames keep their numbers", async (t) => {
  const [first, second] = [await scripted(), await scripted()];
  const front = await scripted({ reply: { url: first.url } });
  const { client, refusals } = await join(t, front.url);
  const states: string[] = [];
  client.on("state", (state) => states.push(state));
  client.send(300);
  const answer = client.request(301);
  second.taken = 1;
  const handover = { url: second.url, token: "", home_token: "none", session: { ...GRANT, url: second.url } };
  (await first.peer(0)).socket.send(concat([frame(Type.handover, ...toUTF8(JSON.stringify(handover))), close(9)]));
  const there = await second.peer(0);
  assert.equal((await until("the request again", () => there.frames[0])).type, Type.request);
  there.socket.send(frame(Type.answer, 2, 0, 0));
  await answer;
  assert.deepEqual([there.link, there.received, client.send(302), client.url], [1, 0, 3, second.url]);
  assert.deepEqual([states, refusals, client.onMirror, first.logins, second.logins], [[], [], false, [], []]);
});

test("when its node is gone, the client hears so from another and comes back there", async (t) => {
  const dying = await scripted({ heartbeatMs: 200, reply: { ...reply, node: "a", failover_ms: 300 } });
  const other = await scripted({ reply });
  const { client } = await join(t, dying.url, undefined, { otherUrls: [other.url] });
  dying.stop();
  await until("two questions", () => other.questions.length > 1);
  assert.deepEqual([other.questions[0], other.logins], [{ token: GRANT.token, node: "a" }, []]);
  other.sessionStatus = 410;
  await other.peer(0);
  assert.deepEqual([other.logins[0]?.login_token, client.url], ["lasting", other.url]);
});

test("a comeback leaves a node that hangs for one that answers, before its request times out", async (t) => {
  const [hanging, other] = [await scripted({ reply }), await scripted({ reply })];
  const { client, closed } = await join(t, hanging.url, undefined, { otherUrls: [other.url], comebackMs: 20_000 });
  hanging.paused = true;
  (await hanging.peer(0)).socket.send(close(SHUTDOWN));
  await Promise.race([other.peer(0), closed]);
  assert.equal(client.url, other.url);
  await client.account.logOut();
  assert.equal(other.logins.length, 2);
});

test("a comeback that a load balancer gives to a paused node is soon tried again", async (t) => {
  const balancer = await scripted({ reply });
  const { closed } = await join(t, balancer.url, undefined, { comebackMs: 20_000 });
  balancer.paused = true;
  (await balancer.peer(0)).socket.send(close(SHUTDOWN));
  await until("a login that hangs", () => balancer.unanswered || undefined);
  balancer.paused = false;
  await Promise.race([balancer.peer(1), closed]);
  assert.equal(balancer.peers.length, 2);
});
