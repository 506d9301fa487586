package abi

// Engine events. They are subscribed to as messages are; the comment gives the
// fields of the payload. The sender is the entity concerned.
const (
	// EventStart: the module starts in the scene, at its opening or after a swap.
	EventStart uint16 = 1
	// EventTick: every tick.
	EventTick uint16 = 2
	// EventConnect: a player has logged in. first login ever bool.
	EventConnect uint16 = 3
	// EventDisconnect: a player is about to leave the server.
	EventDisconnect uint16 = 4
	// EventSceneEnter: a player has come into the scene.
	EventSceneEnter uint16 = 5
	// EventSceneLeave: a player is about to leave the scene.
	EventSceneLeave uint16 = 6
	// EventZoneEnter: placed there (not by walking) bool, then the zone: map text,
	// index u32, id i32, script i32, name text, kind text, x, y, width, height f64,
	// count u32, that many pairs of texts.
	EventZoneEnter uint16 = 7
	// EventZoneLeave has the fields of EventZoneEnter.
	EventZoneLeave uint16 = 8
	// EventMove is a move request, which may be vetoed: kind u8, x f64, y f64, angle f64.
	EventMove uint16 = 9
	// EventArrive: a motion has ended. outcome u8.
	EventArrive uint16 = 10
	// EventTimer goes to the module that set it: name text, payload bytes.
	EventTimer uint16 = 11
	// EventReply goes to the module that asked: service text, note bytes, reply bytes, error text.
	EventReply uint16 = 12
	// EventSpawn: an NPC or an object has appeared.
	EventSpawn uint16 = 13
	// EventStatus: a player's match status changed. status u8, activity text, code text.
	EventStatus uint16 = 14
	// EventLend: a player is about to be lent to a mirror; it may be vetoed. activity text.
	EventLend uint16 = 15
	// EventHit: a projectile has touched something, and is gone. It has no sender. projectile entity,
	// type text, owner entity, target entity (0: a wall), map text, x f64, y f64, data bytes.
	EventHit uint16 = 16
	// EventCommand goes to the module that offers it. Its sender is the player whom it is about, if any.
	// name text, arguments bytes (a JSON object), operator text.
	EventCommand uint16 = 17

	// FirstMessage is the lowest ID that clients and modules may send.
	FirstMessage uint16 = 256
)
