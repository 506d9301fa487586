package operator

import (
	"encoding/json"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// eventName is what the engine calls one of its own IDs, or "".
func eventName(id uint16) string {
	names := [...]string{
		abi.EventStart: "start", abi.EventTick: "tick", abi.EventConnect: "connect", abi.EventDisconnect: "disconnect",
		abi.EventSceneEnter: "scene enter", abi.EventSceneLeave: "scene leave", abi.EventZoneEnter: "zone enter",
		abi.EventZoneLeave: "zone leave", abi.EventMove: "move", abi.EventArrive: "arrive", abi.EventTimer: "timer",
		abi.EventReply: "reply", abi.EventSpawn: "spawn", abi.EventStatus: "status", abi.EventLend: "lend",
		abi.EventHit: "hit", abi.EventCommand: "command",
	}
	if int(id) < len(names) {
		return names[id]
	}
	return ""
}

// eventJSON shows the fields of an engine event that tell an operator what has happened. It is nil for any other payload.
func eventJSON(id uint16, payload []byte) json.RawMessage {
	r, fields := abi.Fields(payload), map[string]any{}
	// A field that the trace's limit has cut is left out, with those after it.
	put := func(name string, v any) {
		if data, isBytes := v.([]byte); isBytes {
			if text, isText := textOf(data); isText {
				v = text
			}
		}
		if r.Err() == nil && v != "" {
			fields[name] = shownValue(v)
		}
	}
	oneOf := func(names ...string) string { return append(names, "")[min(int(r.U8()), len(names))] }
	switch id {
	case abi.EventConnect:
		put("first", r.Bool())
	case abi.EventZoneEnter, abi.EventZoneLeave:
		put("placed", r.Bool())
		put("map", r.Text())
		r.U32() // its index
		put("id", r.I32())
		r.I32() // its script
		put("name", r.Text())
		put("kind", r.Text())
	case abi.EventMove:
		kind, x, y, angle := abi.MoveKind(r.U8()), r.F64(), r.F64(), r.F64()
		if kind == abi.MoveSteer {
			put("angle", angle)
		} else {
			put("x", x)
			put("y", y)
		}
	case abi.EventArrive:
		put("outcome", oneOf("arrived", "failed", "stopped"))
	case abi.EventTimer:
		put("name", r.Text())
		put("payload", r.Bytes())
	case abi.EventReply:
		put("service", r.Text())
		put("note", r.Bytes())
		put("reply", r.Bytes())
		put("error", r.Text())
	case abi.EventStatus:
		put("status", abi.Status(r.U8()).String())
		put("activity", r.Text())
		put("code", r.Text())
	case abi.EventLend:
		put("activity", r.Text())
	case abi.EventHit:
		put("projectile", r.U64())
		put("type", r.Text())
		put("owner", r.U64())
		put("target", r.U64())
		put("map", r.Text())
		put("x", r.F64())
		put("y", r.F64())
		put("data", r.Bytes())
	case abi.EventCommand:
		put("name", r.Text())
		put("arguments", r.Bytes())
		put("operator", r.Text())
	}
	if len(fields) == 0 || len(payload) == 0 {
		return nil
	}
	shown, _ := json.Marshal(fields) // shownValue has made each fit
	return shown
}
