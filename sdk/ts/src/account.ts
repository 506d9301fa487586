import { narrow, type Int } from "./bytes.js";
import { post } from "./login.js";
import type { Realm } from "./realm.js";

/** A player's ways to log in, and the players that share them. */
export interface AccountInfo {
  readonly id: Int;
  readonly guest: boolean;
  /** A `kind` is guest, password, device, jwt, or "jwt:" and an issuer. `name` is the name to log in with, or a token's subject. */
  readonly credentials: readonly { readonly id: string; readonly kind: string; readonly name?: string }[];
  readonly players: readonly { readonly id: Int; readonly name: string }[];
}

/** A further way to log in. */
export type NewCredential = { readonly name: string; readonly password: string } | { readonly device: string } | { readonly jwt: string };

type AccountJSON = Omit<AccountInfo, "id" | "players"> & { id: string; players: { id: string; name: string }[] };

/**
 * The calls about the account of a client that has logged in. They reject with a LoginError or an UnreachableError.
 * `currentPassword` is needed only if the account has a password.
 */
export class Account {
  /** @internal */
  constructor(private readonly realm: Realm) {}

  show(): Promise<AccountInfo> {
    return this.change("show", {});
  }

  /** Adds a way to log in. A guest becomes an account by that, and the client comes back as the changed player. */
  link(credential: NewCredential, currentPassword?: string): Promise<AccountInfo> {
    return this.change("link", { ...credential, current_password: currentPassword });
  }

  /** Removes a credential by its ID. */
  unlink(credential: string, currentPassword?: string): Promise<AccountInfo> {
    return this.change("unlink", { credential, current_password: currentPassword });
  }

  /** Also revokes the login tokens of all other clients. */
  changePassword(currentPassword: string, password: string): Promise<AccountInfo> {
    return this.change("password", { password, current_password: currentPassword });
  }

  /** Gives the player another name, under which the client then comes back. */
  rename(name: string): Promise<AccountInfo> {
    return this.change("rename", { name });
  }

  /** All that the realm keeps of the account, as the text of a JSON file. */
  async export(): Promise<string> {
    return (await this.ask("export", {})).text;
  }

  /** Revokes the client's login token, or all those of the account. The client must still be closed. */
  async logOut({ everywhere = false } = {}): Promise<void> {
    await this.ask("logout", { everywhere });
    this.realm.loginToken = "";
  }

  /** Deletes the account with all its players, for good. The session then ends. */
  async delete(currentPassword?: string): Promise<void> {
    await this.ask("delete", { current_password: currentPassword });
    this.realm.loginToken = "";
  }

  private async change(action: string, fields: object): Promise<AccountInfo> {
    const { id, guest, credentials, players } = (await this.ask(action, fields)).body as AccountJSON;
    return { id: narrow(BigInt(id)), guest, credentials, players: players.map((player) => ({ ...player, id: narrow(BigInt(player.id)) })) };
  }

  private ask(action: string, fields: object): ReturnType<typeof post> {
    const body = { ...fields, login_token: this.realm.loginToken };
    return this.realm.atAny((url) => this.realm.at(url, undefined, (signal) => post(url, `account/${action}`, body, signal)));
  }
}
