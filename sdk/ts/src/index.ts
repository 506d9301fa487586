export type { Account, AccountInfo, NewCredential } from "./account.js";
export type { Int } from "./bytes.js";
export { Client, type ClientEvents, type ClientOptions, type ClientState } from "./client.js";
export type { Entity, EntityKind, Pose } from "./entity.js";
export {
  CloseError, LoginError, RefusedError, RequestTimeoutError, UnreachableError, type CloseCode, type RefusalCode,
} from "./errors.js";
export { MAX_LATEST_PAYLOAD, MAX_PAYLOAD, MOVE_ID, type MatchStatus, type Refusal } from "./frames.js";
export type { Group, Member } from "./group.js";
export type { SocketConstructor } from "./link.js";
export { loginOptions, type Credentials, type LoginOptions } from "./login.js";
export { GameMap, type Link, type Zone } from "./map.js";
export type { Mesh, Triangle } from "./mesh.js";
export { bytes, json, Maintenance, signal, text, type Incoming, type MessageType, type Outgoing } from "./messages.js";
export type { Dash } from "./motion.js";
export type { Answer, RequestOptions } from "./requests.js";
export type { Journey } from "./travel.js";
export type { Point, Value } from "./view.js";
export type { Place, World, WorldEvents } from "./world.js";
