// The names that the manual's snippets take for granted.
import type * as hotbay from "@hotbay/client";
import type * as arena from "./arena/index.js";
import type * as empty from "./empty/index.js";
import type * as sample from "./messages/index.js";

declare global {
  const client: hotbay.Client;
  const Client: typeof hotbay.Client;
  const RefusedError: typeof hotbay.RefusedError;
  const json: typeof hotbay.json;

  const Greet: typeof empty.Greet;
  const Who: typeof sample.Who;
  const Aim: typeof arena.Aim;
  const Aimed: typeof arena.Aimed;
  const Dash: typeof arena.Dash;
  const Shoot: typeof arena.Shoot;

  const angle: number;
  const rules: arena.Rules;
  const aims: Map<hotbay.Entity["id"], number>;
  function draw(entity: hotbay.Entity, pose: hotbay.Pose): void;
}
