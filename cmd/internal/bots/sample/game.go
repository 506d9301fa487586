package sample

// What the bots know of the sample game. They may not import its modules, so their test plays against the real ones.
const (
	say            uint16 = 1000
	heard          uint16 = 1001
	buy            uint16 = 1200
	sell           uint16 = 1201
	sold           uint16 = 1203
	tradeAsk       uint16 = 1300
	tradeAsked     uint16 = 1301
	tradeOffer     uint16 = 1302
	tradeConfirm   uint16 = 1303
	tradeCancel    uint16 = 1304
	tradeDone      uint16 = 1305
	mailSend       uint16 = 1400
	mailCollect    uint16 = 1403
	mailCollected  uint16 = 1404
	attack         uint16 = 1500
	usePotion      uint16 = 1501
	struck         uint16 = 1510
	dungeonLeave   uint16 = 1900
	dungeonCleared uint16 = 1901
	partyInvite    uint16 = 2000
	partyAccept    uint16 = 2001
	partyLeave     uint16 = 2003
	friendAdd      uint16 = 2100
	friendRemove   uint16 = 2101
	battleJoin     uint16 = 2200
	battleCancel   uint16 = 2201
	battleOver     uint16 = 2211
)

// An object is a payload to send.
type object = map[string]any

type point struct{ x, y float64 }

const (
	town         = "town"
	forest       = "forest"
	dungeon      = "dungeon"
	battleground = "battleground"

	tradeRange = 9
	maxOrder   = 1000
)

var (
	// warps lead from each of the two maps to the other.
	warps = map[string]point{town: {47.5, 18}, forest: {0.5, 30}}
	shop  = point{35.5, 12.5}
	arena = point{22, 14}
	cave  = point{31, 15}
	// halls are where the dungeon's monsters of each stage are in sight.
	halls  = map[string]point{"guards": {18, 12}, "boss": {33, 12}}
	sights = []point{{20, 19}, {28, 15}, {25, 22}, {34, 17}, {9, 15}, {18, 26}, {24, 10}, {39, 18}, {27, 30}}
	// grounds leave out the wolves nearest to town, which a newcomer's quest needs.
	grounds = []point{{28, 45}, {12, 47}, {59, 33}}
	loot    = []string{"pelt", "tusk", "essence"}
)

// Names are what the bots are called.
var Names = []string{"Wren", "Juniper", "Tobin", "Marigold", "Finch", "Hazel", "Pip", "Clover", "Alder", "Poppy", "Basil", "Linnet"}

var smallTalk = map[string][]string{
	town: {
		"Lovely day for it.", "Elder Rowan has work for newcomers.", "Anyone for the battleground?", "Mira pays well for pelts.",
		"I saw something shiny by the pond.", "They say a king sleeps in that cave.", "Buy a potion before you go east.",
		"Sword or shield? I still cannot decide.",
	},
	forest: {"Boar for supper!", "Did you hear that?", "Stay this side of the stream at night.", "One more, then home."},
}
