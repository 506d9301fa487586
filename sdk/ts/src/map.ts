import { fromBase64 } from "./bytes.js";
import { pause, request, under } from "./http.js";
import { Mesh, type MeshJSON } from "./mesh.js";
import type { Place } from "./world.js";

/** The pause after a map has failed to come. */
const RETRY_MS = 2000;

/** A hot area of a map. `x`, `y`, `width` and `height` are its bounding box, in cells. */
export interface Zone {
  readonly name: string;
  readonly kind: string;
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
  readonly shape: "rectangle" | "ellipse" | "point" | "polygon" | "polyline";
  /** Of a polygon or a polyline. */
  readonly points?: readonly (readonly [x: number, y: number])[];
  /** On a mesh, the heights between which it lies. */
  readonly bottom?: number;
  readonly top?: number;
}

/** A way between two points of a mesh that is not walked, such as a jump or a ladder. */
export interface Link {
  readonly id: number;
  readonly name: string;
  readonly area: number;
  readonly from: readonly [x: number, y: number, height: number];
  readonly to: readonly [x: number, y: number, height: number];
}

interface MapJSON {
  name: string;
  width: number;
  height: number;
  cell_size: number;
  blocked?: string;
  mesh?: MeshJSON;
  links?: Link[];
  heights?: number[];
  zones?: Zone[];
}

/** A map as its file has it, for drawing. `World.cell` has what modules have changed since. */
export class GameMap {
  readonly name: string;
  readonly width: number;
  readonly height: number;
  /** A cell's width in the designer's units. */
  readonly cellSize: number;
  readonly zones: readonly Zone[];
  /** A navigation mesh has these, and no cells. */
  readonly mesh: Mesh | undefined;
  readonly links: readonly Link[];
  private readonly bits: Uint8Array;
  private readonly heights: readonly number[];

  private constructor(map: MapJSON) {
    this.name = map.name;
    this.width = map.width;
    this.height = map.height;
    this.cellSize = map.cell_size;
    this.zones = map.zones ?? [];
    this.mesh = map.mesh && new Mesh(map.mesh);
    this.links = map.links ?? [];
    this.bits = fromBase64(map.blocked ?? "");
    this.heights = map.heights ?? [];
  }

  /** Fetches a map from the server at a URL: in the version that a Place names, or else the newest. */
  static async load(server: string, name: string, signal?: AbortSignal, version = ""): Promise<GameMap> {
    const query = version && `?v=${encodeURIComponent(version)}`;
    const { status, body } = await request(under(server, `maps/${encodeURIComponent(name)}`) + query, {}, signal);
    if (status !== 200 || !body) throw new Error(`${server} has no map "${name}" (status ${status})`);
    return new GameMap(body as MapJSON);
  }

  /** Whether the cell that holds a point is blocked. All outside the map are. */
  blocked(x: number, y: number): boolean {
    const i = this.index(x, y);
    return i < 0 || (((this.bits[i >> 3] ?? 0) >> (i & 7)) & 1) === 1;
  }

  /** The height of the cell that holds a point, or 0. */
  heightAt(x: number, y: number): number {
    return this.heights[this.index(x, y)] ?? 0;
  }

  private index(x: number, y: number): number {
    return x >= 0 && y >= 0 && x < this.width && y < this.height ? Math.floor(y) * this.width + Math.floor(x) : -1;
  }
}

/** Fetches the map that the player is on, and tries until it has come or the player has gone on. */
export class MapFollower {
  /** A version stays here until the next of the same map has come. */
  map: GameMap | undefined;
  private followed: Place | undefined;
  private fetching = new AbortController();

  constructor(
    private readonly server: () => string,
    private readonly take: (map: GameMap) => void,
  ) {}

  follow(place: Place): void {
    if (place.map === this.followed?.map && place.mapVersion === this.followed.mapVersion) return;
    this.stop();
    this.followed = place;
    if (place.map !== this.map?.name) this.map = undefined;
    if (place.map) void this.fetch(place, this.fetching.signal);
  }

  stop(): void {
    this.followed = undefined;
    this.fetching.abort();
    this.fetching = new AbortController();
  }

  private async fetch(place: Place, signal: AbortSignal): Promise<void> {
    let map;
    while (!map && !signal.aborted) map = await GameMap.load(this.server(), place.map, signal, place.mapVersion).catch(() => pause(RETRY_MS, signal));
    if (!map || signal.aborted) return;
    this.map = map;
    this.take(map);
  }
}
