package sample

type point struct{ x, y float64 }

// What the bots know of the sample game beyond its schema. Their test plays against the real modules.
const (
	town         = "town"
	forest       = "forest"
	dungeon      = "dungeon"
	battleground = "battleground"

	squareReach = 7
	tradeRange  = 9
	maxOrder    = 1000
)

var (
	// warps lead from each of the two maps to the other.
	warps = map[string]point{town: {47.5, 18}, forest: {0.5, 30}}
	// square is the middle of the town's, which reaches squareReach cells to each side.
	square = point{24, 18}
	shop   = point{35.5, 12.5}
	arena  = point{22, 14}
	cave   = point{31, 15}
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
