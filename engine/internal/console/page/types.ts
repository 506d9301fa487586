// The admin API's answers, as far as the console reads them. /openapi.json describes them in full.

export interface Status {
  ready: boolean;
  operator: string;
  scopes: Scope[];
  uptime_s: number;
  modules: number;
  problems: string[];
  realm: { realm: string; node?: string; players: number; away: number; scenes: number; store: { down?: string } };
}

export interface Subscription {
  id: number;
  priority: number;
  from_clients: boolean;
  from_modules: boolean;
  on_mirror: boolean;
}

export interface Fault {
  number: number;
  node?: string;
  time: string;
  module: string;
  version?: string;
  hash: string;
  scene?: string;
  message: number;
  message_name?: string;
  player?: string;
  player_name?: string;
  fault: { kind: string; message: string; stack?: string };
}

export interface Module {
  name: string;
  version: string;
  runtime: string;
  state: string;
  subscriptions: Subscription[] | null;
  attributes: string[] | null;
  provides: string[] | null;
  data_files: string[] | null;
  hash: string;
  schema: number;
  origin: string;
  since: string;
  previous?: string;
  previous_hash?: string;
  problem?: string;
  faults: number;
  canary?: object;
  usage?: Usage;
}

export interface Usage {
  copies: number;
  calls: number;
  time_ns: number;
  fuel: number;
  memory_bytes: number;
}

export interface Change {
  time: string;
  name: string;
  action: string;
  version: string;
  hash: string;
  runtime: string;
  by: string;
  operator?: string;
  removed?: string[];
  keys?: string[];
  scenes?: string[];
}

/** The settings or a map, by the change that has put it in use. */
export interface Design extends Change {
  previous_hash?: string;
}

export interface Showing {
  version: string;
  hash: string;
  copies: number;
  calls: number;
  faults: number;
  refusals: number;
  mean_us: number;
}

export interface Canary {
  name: string;
  scenes: string[];
  share: number;
  old: Showing;
  canary: Showing;
}

export interface RealmNode {
  name: string;
  state: string;
  players: number;
  scenes: string[];
  url: string;
  release: string;
  leads: boolean;
  self: boolean;
  last_heard?: string;
}

export interface Scene {
  name: string;
  node?: string;
  maps: string[];
  players: number;
  entities: number;
  refused: number;
  faults: number;
  period_ns: number;
  tick_p50_ns: number;
  tick_p99_ns: number;
}

export interface Timing {
  ticks: number;
  tick_ns: number[] | null;
}

export type Point = [x: number, y: number];

export interface Zone {
  name: string;
  kind: string;
  shape: string;
  x: number;
  y: number;
  width: number;
  height: number;
  points?: Point[];
}

/** As docs/protocol.md gives it. */
export interface Mesh {
  vertices: number[];
  triangles: number[];
}

export interface Terrain {
  name: string;
  width: number;
  height: number;
  /** The corner at which it begins. */
  x: number;
  y: number;
  /** A grid has `blocked`, and a navigation mesh the others. */
  blocked?: string;
  mesh?: Mesh;
  links?: [from: Point, to: Point][];
  zones: Zone[];
}

/** What JSON cannot hold comes as text, under the name of its type. */
export type Value = number | string | { int?: string; float?: string; base64?: string; json?: unknown };
export type Values = Record<string, Value>;

export interface Posts {
  count: number;
  oldest: { from: string; returned?: boolean; message: number; name?: string; payload: string | null; json?: unknown }[];
}

export interface Entity {
  id: number;
  kind: string;
  player?: number;
  name?: string;
  type?: string;
  map: string;
  x: number;
  y: number;
  path?: Point[];
  attributes?: Values;
  more?: boolean;
  posts?: Posts;
  ai?: {
    behaviour: string;
    group?: string;
    status: string;
    module?: string;
    where?: string;
    runs: number;
    crashes: number;
    state: string;
    target?: number;
    home: Point;
    notes?: Values;
  };
}

export interface Sighting {
  entities: Entity[];
  more: boolean;
  version?: string;
  doors: { x: number; y: number; blocked: boolean }[];
}

export interface Message {
  id: number;
  event?: string;
  message?: string;
  example?: unknown;
  subscribers: (Subscription & { module: string })[];
  count: number;
  bytes: number;
  errors: number;
  time_ns: number;
}

export interface Trace {
  time: string;
  scene: string;
  mirror?: string;
  kind: string;
  id: number;
  event?: string;
  message?: string;
  json?: unknown;
  player?: number;
  name?: string;
  bytes: number;
  text?: string;
  base64?: string;
  time_ns: number;
  refusal?: string;
  missed?: number;
}

export interface Player {
  id: number;
  account: number;
  name: string;
  guest: boolean;
  online: boolean;
  scene?: string;
  node?: string;
  away?: Loan;
  address?: string;
  realm?: string;
  banned?: string;
  created?: string;
  last_login?: string;
}

export interface PlayerDetail extends Player {
  map?: string;
  x: number;
  y: number;
  attributes: Values;
  types: Record<string, string>;
  in_schema: string[];
  more?: boolean;
  posts?: Posts;
  timers?: { module: string; name: string; due: string; repeats?: string }[];
}

export interface Credential {
  id: string;
  kind: string;
  name?: string;
}

export interface Account {
  players: { id: string; name: string }[];
  credentials: Credential[];
}

export interface Ban {
  account?: number;
  address?: string;
  players?: string[];
  reason?: string;
  until?: string;
}

export interface Server {
  name: string;
  node?: string;
  instance: string;
  roles: string[];
  url: string;
  started: string;
  /** Only one that is down has this. */
  last_heard?: string;
  players: number;
  tickets: number;
  lent: number;
  matches: number;
}

export interface Loan {
  player: string;
  name: string;
  activity: string;
  mirror: string;
  since: string;
  arrived: boolean;
}

export interface Cluster {
  instance: string;
  nats: string;
  service: string;
  servers: Server[] | null;
  down: Server[] | null;
  regions: Record<string, string> | null;
  queues: { region: string; activity: string; rule: string; tickets: number; players: number; oldest_seconds: number }[] | null;
  loans: Loan[] | null;
  problems: string[] | null;
}

export interface AI {
  servers: { name: string; maps?: string[]; modules: { module: string }[] | null; refused?: Record<string, string> }[] | null;
  down: { name: string; maps?: string[]; since: string }[];
}

export interface LogEntry {
  cursor: string;
  node?: string;
  time: string;
  level: string;
  message: string;
  attrs?: { key: string; value: string | number | boolean }[];
}

export interface AuditEntry {
  id: number;
  time: string;
  actor: string;
  address?: string;
  action: string;
  target?: string;
  detail?: string;
  error?: string;
}

export type Scope = "view" | "players" | "economy" | "posts" | "commands" | "realm" | "modules" | "operators" | "accounts" | "grants";

export interface Index {
  name: string;
  module: string;
  attribute?: string;
  scene?: string;
  prefix?: string;
  by: string[];
  state: "building" | "ready" | "damaged";
  entries: number;
}

export interface IndexEntry {
  rank?: number;
  player?: number;
  name?: string;
  key?: string;
  value: Value;
}

export interface IndexPage {
  entries: IndexEntry[];
  total?: number;
  next?: string;
}
