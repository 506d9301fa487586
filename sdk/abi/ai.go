package abi

// Calls to a copy in RoleBehaviour. A call holds one or more of these records,
// and the module answers each with a turn, in order: OpTurn, any intents, and then
// OpAwait or OpEnded. It may stop after any turn, and is given the rest again.
//
// Each record starts with the NPC's entity and its run u32, which counts the
// times that its behaviour was started. An NPC has one unanswered record at most.
const (
	// OpBegin starts a behaviour, in place of any earlier run: entity, run, behaviour
	// text, type text, name text, map text, group text, home x f64, y f64, random
	// seed u64, state text, count u32, that many notes (key text, value), then the
	// fields of OpWake from its time on, with all of the NPC's attributes.
	OpBegin Op = 200
	// OpWake resumes it: entity, run, time i64, events u8, x f64, y f64, facing f64,
	// outcome u8 (with Moved), refusal text and worth retrying bool (with Answered),
	// count u32, that many changed attributes (name text, key text, value), count u32,
	// that many letters (sender entity, id u16, payload bytes), target entity, its
	// sighting bool, count u32, that many sightings.
	//
	// A sighting is: entity, kind u8, type text, x f64, y f64, and a value for each
	// attribute of OpSense. They come nearest first. If the bool is set, the
	// target's comes before them and is not counted.
	//
	// With OnMesh, heights f64 follow: the NPC's, its home's, and each sighting's.
	OpWake Op = 201
	// OpForget ends it: entity, run.
	OpForget Op = 202
)

// A turn's first and last records.
const (
	// OpTurn: entity, run u32.
	OpTurn Op = 210
	// OpAwait: the events to wake for u8, timeout in ms u32 (NoTimeout: none), unread letters u8.
	OpAwait Op = 211
	// OpEnded: ending u8, message text, stack text.
	OpEnded Op = 212
)

// Intents: what an NPC wants. OpLog may stand among them.
const (
	// OpWalk asks to move, as a client would. Moved follows. x f64, y f64.
	OpWalk Op = 220
	// OpFollow walks after an entity until it is near. Moved follows. entity, distance f64.
	OpFollow Op = 221
	// OpStand ends a walk, and has no fields.
	OpStand Op = 222
	// OpFace turns towards a point: x f64, y f64.
	OpFace Op = 223
	// OpAct sends a message, as a client would: id u16, payload bytes, wants Answered bool.
	OpAct Op = 224
	// OpTell sends a letter: NPC entity (0: its group within the radius), radius f64, id u16, payload bytes.
	OpTell Op = 225
	// OpSense says what wake-ups tell of the surroundings: radius f64, kinds u8,
	// most sightings u8, count u32, that many attribute texts.
	OpSense Op = 226
	// OpTarget: entity (0: none).
	OpTarget Op = 227
	// OpState names what the NPC is doing: text.
	OpState Op = 228
	// OpNote keeps a value for later runs: key text, value.
	OpNote Op = 229
)

// NoTimeout is the timeout of an OpAwait that waits for events alone.
const NoTimeout = 1<<32 - 1

// Events is a set of reasons to wake an NPC.
type Events uint8

// The events.
const (
	Moved    Events = 1 << iota // a walk has ended
	Answered                    // a message has had its outcome
	Mailed                      // a letter has come
	Changed                     // one of its attributes has changed
	Noticed                     // a player has come within its senses
	Due                         // the timeout has passed

	// OnMesh is no event. It stands among those of a wake-up that ends with heights.
	OnMesh Events = 128
)

// Outcomes that only a behaviour sees.
const (
	TimedOut    Outcome = 3
	Interrupted Outcome = 4
)

// Ending is why a run is over.
type Ending uint8

// The endings.
const (
	Returned Ending = iota // the behaviour's function returned
	Crashed                // it panicked or ran away
	Lost                   // its copy stopped, through no fault of its own
)
