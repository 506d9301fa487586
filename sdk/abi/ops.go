package abi

// Op names what a record says. The comment on each gives its fields in order.
// An entity is a u64 that is never reused in its scene, and 0 stands for the
// scene itself. Positions are in cells, angles in radians from +x towards +y,
// and times in milliseconds since 1970 UTC.
//
// A record with points ends with the height f64 of each, and a zone with its bottom f64 and its top f64.
// The engine leaves them out on a grid.
type Op uint16

// Calls: the first record of what the engine hands to a module.
const (
	// OpIdentify has no fields. The module answers with OpModule.
	OpIdentify Op = 1
	// OpSetup starts a copy: role u8, scene text, settings text (a JSON object).
	// An OpFile follows for each data file. The module answers with its manifest.
	OpSetup Op = 2
	// OpFile is a data file: path text, content bytes.
	OpFile Op = 3
	// OpEvent delivers a message or an engine event: id u16, sender entity,
	// payload bytes, origin u8, from-player u64, from-scene text, tick u64,
	// time i64, UTC offset in seconds i32, random seed u64, why a post has returned text.
	OpEvent Op = 4
	// OpMigrate moves a player or the scene's store by one schema step. It has
	// the fields of OpEvent, with the owner as sender and the payload: from u32, to u32.
	OpMigrate Op = 5
	// OpServe asks a service for work: service text, payload bytes, timeout in
	// ms u32, from-player u64. The module answers with OpResult (reply bytes) or OpFail.
	OpServe Op = 6
)

// Records that any call may send, or get as a reply.
const (
	// OpResult carries a query's answer. A list is one OpResult for each item.
	OpResult Op = 10
	// OpFail ends a call without effect: reason text, veto bool.
	OpFail Op = 11
	// OpLog writes a line: level i32, line text.
	OpLog Op = 12
)

// The levels of an OpLog.
const (
	LogDebug   = -4
	LogInfo    = 0
	LogWarning = 4
	LogError   = 8
)

// The manifest: a module's answer to OpSetup.
const (
	// OpModule: name text, version text, schema u32, the oldest schema that it can migrate down to u32.
	OpModule Op = 20
	// OpSubscribe: id u16, senders u8, priority i32, also on mirrors bool.
	OpSubscribe Op = 21
	// OpDeclare: attribute text, audience u8, keeping u8.
	OpDeclare Op = 22
	// OpProvide offers work off the tick: role u8, name text, window in ms u32, fresh bool.
	OpProvide Op = 23
	// OpDescriptors gives the module's schema: a protobuf FileDescriptorSet bytes. Several add up to one set.
	OpDescriptors Op = 24
	// OpIndex: name text, attribute text, scene text, prefix text, type text, count u32, that many fields text.
	OpIndex Op = 25
	// OpCommand offers one to operators: name text, help text, scene text, count u32, that many of name text, type text, help text.
	OpCommand Op = 26
)

// Commands: a handler's writes. They have no reply, so a module may gather them.
// One that cannot be obeyed fails the whole transaction.
const (
	// OpSet: entity, attribute text, key text (empty unless the attribute is a map), value.
	OpSet Op = 40
	// OpPut writes to the scene's key-value store: key text, value.
	OpPut Op = 41
	// OpSetTimer: owner entity, name text, due time i64, period in ms i64 (0: once), saved bool, payload bytes, clock u8,
	// crontab line text (unless empty, it gives the due times).
	OpSetTimer Op = 42
	// OpCancelTimer: owner entity, name text.
	OpCancelTimer Op = 43
	// OpSend: route u8, entity or player u64, scene text, id u16, payload bytes, is a reply bool, group text.
	OpSend Op = 44
	// OpRemove takes an NPC or an object out of the scene: entity.
	OpRemove Op = 45
	// OpMoveTo walks by a path: entity, x f64, y f64.
	OpMoveTo Op = 46
	// OpSteer walks in a direction: entity, angle f64.
	OpSteer Op = 47
	// OpStop: entity.
	OpStop Op = 48
	// OpPush moves in a line until a wall: entity, angle f64, distance f64, speed f64, is a dash bool.
	OpPush Op = 49
	// OpTeleport: entity, scene text (empty: whichever has the map), map text
	// (empty: the same, or the scene's first), x f64, y f64 (both 0: the map's start).
	OpTeleport Op = 50
	// OpSetSpeed: entity, cells a second f64.
	OpSetSpeed Op = 51
	// OpSetFacing: entity, angle f64.
	OpSetFacing Op = 52
	// OpSetMode: entity, mode u8.
	OpSetMode Op = 53
	// OpHide: entity, viewer entity (0: everyone), hidden bool.
	OpHide Op = 54
	// OpBlock: map text, x i32, y i32, blocked bool.
	OpBlock Op = 55
	// OpKick: entity, reason text.
	OpKick Op = 56
	// OpRequest asks a service after the commit: owner entity, service text,
	// payload bytes, timeout in ms u32, note bytes. EventReply follows.
	OpRequest Op = 57
	// OpEnterInstance opens an instance unless it is open, and brings players
	// there: template text, key text, parameters bytes, count u32, that many players u64.
	OpEnterInstance Op = 58
	// OpLeaveInstance sends a player to the instance's exit, or home from a
	// mirror: entity (0: everyone, and the instance closes).
	OpLeaveInstance Op = 59
	// OpFileTicket signs players up: activity text, template text, data bytes,
	// count u32, then for each member: player u64, level i32, power i64.
	OpFileTicket Op = 60
	// OpCancelTicket: player u64.
	OpCancelTicket Op = 61
	// OpSetRadius gives an entity a body: entity, radius f64 (0: none).
	OpSetRadius Op = 62
	// OpSetTeam: entity, team u16 (0: none).
	OpSetTeam Op = 63
	// OpLaunch makes an object a projectile, at its speed: entity, angle f64, range f64,
	// radius f64, spared entity (its owner), spared team u16, data bytes. EventHit may follow.
	OpLaunch Op = 64
	// OpAsSeen has the next OpInfo, OpFind, OpSight or OpRay answered as the sender saw the scene. It has no fields.
	OpAsSeen Op = 65
	// OpGroupPut writes to a group of this scene: group text, saved bool, part u8, key text, value (none deletes).
	OpGroupPut Op = 66
	// OpRecord adds an event to the ledger: entity (0: the scene), name text, value.
	OpRecord Op = 67
	// OpMeasure adds to a counter or sets a gauge: name text, is a gauge bool, f64.
	OpMeasure Op = 68
	// OpAnswer answers an EventCommand: JSON bytes.
	OpAnswer Op = 69
	// OpBlockZone blocks or frees the cells or polygons whose middle is in a zone: map text, zone's index u32, blocked bool.
	OpBlockZone Op = 70
	// OpSetWalker says what paths go by: entity, width in cells u8, count u32, that many of area text, cost f64.
	OpSetWalker Op = 71
	// OpSetCrowd has an entity take up room: entity, radius f64 (0: none), blocks bool.
	OpSetCrowd Op = 72
)

// FirstQuery parts a handler's records: the commands are below it.
const FirstQuery Op = 100

// Queries. The reply to an exchange answers its last query.
const (
	// OpGet: entity, attribute text, key text. Result: value.
	OpGet Op = 100
	// OpEntries lists a map attribute in key order: entity, attribute text. Results: key text, value.
	OpEntries Op = 101
	// OpFetch reads the key-value store: key text. Result: value.
	OpFetch Op = 102
	// OpScan: from text, below text (empty: the end), limit u32. Results, at most 1,000
	// and about 1 MiB: key text, value.
	OpScan Op = 103
	// OpInfo: entity. Result, unless it is gone: kind u8, player u64, name text,
	// type text, map text, x f64, y f64, facing f64, speed f64, mode u8,
	// moving bool, guest bool, realm text, status u8, account u64, radius f64, team u16.
	OpInfo Op = 104
	// OpSpawn: kind u8, type text, name text, map text, x f64, y f64, speed f64,
	// behaviour text, group text, always on bool. Result: entity.
	OpSpawn Op = 105
	// OpFind: shape u8, kinds u8 (a bit for each; 0: all), map text, five f64 as
	// the shape says, limit u32, type text. Results, nearest first: entity.
	OpFind Op = 106
	// OpZones: map text. Results: a zone, as in EventZoneEnter.
	OpZones Op = 107
	// OpPath: map text, from x f64, y f64, to x f64, y f64, both heights f64, walker entity (0: none). Results: x f64, y f64.
	OpPath Op = 108
	// OpSight: the fields of OpPath. Result: clear bool.
	OpSight Op = 109
	// OpNearest: map text, x f64, y f64, range u32. Result, if there is a
	// walkable cell: x f64, y f64, height f64.
	OpNearest Op = 110
	// OpNewID has no fields. Result: u64, unique across realms.
	OpNewID Op = 111
	// OpScene has no fields. Result: name text, template text, parameters bytes,
	// mirror bool, realm text, time zone text, ticks a second u32, then the
	// scene's maps, the realm's maps and the realm's permanent scenes, each a
	// count u32 and that many texts. On a mirror the parameters are the match: number u64,
	// activity text, data bytes, count u32, then for each member: player u64, name text,
	// realm text, team u32, ticket u64, level i32, power i64.
	OpScene Op = 112
	// OpPlayer finds a player in this scene: player u64. Result, if here: entity.
	OpPlayer Op = 113
	// OpTimer: owner entity, name text. Result, if it is set: due time i64.
	OpTimer Op = 114
	// OpZonesOf lists the zones that an entity stands in: entity. Results, by index: a zone.
	OpZonesOf Op = 115
	// OpOffsets describes the realm's time zone, from a year ago to ten years ahead, and has no fields.
	// Results, in order, for the start of that span and for each change of the clocks:
	// time i64, UTC offset in seconds i32.
	OpOffsets Op = 116
	// OpRay finds the first wall or body on a line: map text, x f64, y f64, angle f64, range f64, spared entity,
	// spared team u16. Result: target entity (0: none), wall bool, x f64, y f64.
	OpRay Op = 117
	// OpGroupRead: group text, part u8, key text (empty: all). Results, in order: key text, value.
	OpGroupRead Op = 118
	// OpPlayers lists this scene's: those above an ID u64, limit u32. Results, in order: player u64.
	OpPlayers Op = 119

	// The three below ask about something outside the scene. If the reply is empty, the transaction is undone, and the
	// handler should return. It runs again when the answer has come. The first result is: first rank u64, total u64, next bytes.

	// OpQuery: index text, count u32, that many equal values, min value, max value, prefix text, reverse bool, limit i32, after bytes,
	// around player u64, around key text, ranked bool, by player and key bool. Further results: player u64, name text, key text, value.
	OpQuery Op = 120
	// OpProfiles: name text, count u32, that many players u64, count u32, that many attributes text. Further
	// results: player u64, name text, online bool, count u32, that many of attribute text, key text, value.
	OpProfiles Op = 121
	// OpOnline lists a group's members who are: scene text (empty: this one), group text. Further results are as for OpProfiles.
	OpOnline Op = 122
)
