// The sample game's messages and attributes, as modules/internal/game defines them.
import { json, signal, type Entity } from "@hotbay/client";

export interface Goods { gold?: number; items?: Record<string, number> }
export interface Person { player?: number; name?: string; online?: boolean }
export interface Setback { reason: string }

export interface Speech { channel?: string; to?: string; text: string }
export interface Line { channel: string; from: string; player?: number; realm?: string; entity?: number; to?: string; text: string }
export const MAX_LINE = 300;
export const Say = json<Speech>(1000);
export const Heard = json<Line>(1001);
export const Unheard = json<{ to: string; reason: string }>(1002);

export interface Ware { item: string; buy?: number; sell?: number }
export const Discard = json<Goods>(1100);
export const Buy = json<{ item: string }>(1200);
export const Sell = json<{ item: string }>(1201);
export const Bought = json<Goods>(1202);
export const Sold = json<Goods>(1203);

export interface Partner { entity: number; name?: string }
export interface Deal {
  with: Partner; revision: number; mine: Goods; theirs: Goods; confirmed?: boolean; they_confirmed?: boolean; paused?: boolean;
}
export const TradeAsk = json<Partner>(1300);
export const TradeAsked = json<Partner>(1301);
export const TradeOffer = json<Goods>(1302);
export const TradeConfirm = json<{ revision: number }>(1303);
export const TradeCancel = signal(1304);
export const TradeDone = json<Deal>(1305);
export const TradeCancelled = json<Deal>(1306);
export const TradeDecline = json<Partner>(1307);
export const TradeDeclined = json<Partner>(1308);

export interface Letter { id?: number; to?: string; from?: string; sent_ms?: number; text?: string; goods?: Goods; returned?: string }
export const MAX_LETTER = 1000;
export const MailSend = json<Letter>(1400);
export const MailSent = json<Letter>(1401);
export const MailArrived = json<Letter>(1402);
export const MailCollect = json<Letter>(1403);
export const MailCollected = json<Letter>(1404);

export interface Hit { attacker: number; victim: number; damage: number; hp: number }
export const XP_PER_LEVEL = 100;
export const Attack = json<{ target: number }>(1500);
export const UsePotion = signal(1501);
export const Struck = json<Hit>(1510);
export const Looted = json<Goods>(1511);

export interface Objective { kind: string; target: string; have: number; need: number }
export interface Quest {
  id: string; title: string; text?: string; hand_in: string; objectives?: Objective[];
  reward?: Goods; repeat?: string; choice?: string; ready?: boolean;
}
export interface Dialog { entity: number; name: string; text?: string; offers?: Quest[]; active?: Quest[] }
export const TALK_RANGE = 4;
export const Talk = json<{ entity: number }>(1700);
export const Talked = json<Dialog>(1701);
export const QuestAccept = json<{ quest: string }>(1702);
export const QuestHandIn = json<{ quest: string }>(1703);
export const QuestAbandon = json<{ quest: string }>(1704);
export const QuestAccepted = json<Quest>(1705);
export const QuestDone = json<Quest>(1706);

export const Announced = json<{ text: string }>(1800);

export interface Delve { stage: "guards" | "boss" | "cleared"; left: number }
export const DungeonLeave = signal(1900);
export const DungeonCleared = json<Goods>(1901);

export interface Roster { id: number; leader: number; members: Person[] }
export const PartyInvite = json<Person>(2000);
export const PartyAccept = json<Person>(2001);
export const PartyDecline = json<Person>(2002);
export const PartyLeave = signal(2003);
export const PartyPromote = json<Person>(2004);
export const PartyKick = json<Person>(2005);
export const PartySay = json<Speech>(2006);
export const PartyFailed = json<Setback>(2010);
export const PartyInvited = json<{ from: Person; to: Person }>(2011);

export const FriendAdd = json<Person>(2100);
export const FriendRemove = json<Person>(2101);
export const FriendFailed = json<Setback>(2110);

export interface Score { red: number; blue: number; goal: number; seconds_left: number; winner?: string }
export const BattleJoin = signal(2200);
export const BattleCancel = signal(2201);
export const BattleFailed = json<Setback>(2210);
export const BattleOver = json<Score & { team: string; reward: Goods }>(2211);

export const isVillager = (e: Entity) => e.type === "villager";
export const isDead = (e: Entity) => e.number("max_hp") > 0 && e.number("hp") <= 0;

/** Whether combat would let the player attack an entity. */
export function isEnemy(self: Entity, other: Entity): boolean {
  if (other.number("hp") <= 0) return false;
  const [ours, theirs] = [self.text("team"), other.text("team")];
  return ours && theirs ? ours !== theirs : other.kind !== self.kind;
}

export const capital = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);
export const nameOf = (e: Entity) => (e.kind === "player" ? e.name : capital(e.name || e.type));

/** What a player carries. */
export function bagOf(e: Entity | undefined): [item: string, count: number][] {
  return [...(e?.entries("bag").keys() ?? [])].sort().map((item) => [item, e?.number("bag", item) ?? 0]);
}

/** The entries of a map attribute whose values are JSON. */
export function listOf(e: Entity | undefined, attribute: string): unknown[] {
  return [...(e?.entries(attribute).keys() ?? [])].sort().map((key) => e?.json(attribute, key)).filter(Boolean);
}

/** Such as "12 gold, 2 × potion". */
export function inWords(goods: Goods | undefined): string {
  const items = Object.entries(goods?.items ?? {}).map(([item, count]) => `${count} × ${item}`);
  return [...(goods?.gold ? [`${goods.gold} gold`] : []), ...items].join(", ");
}
