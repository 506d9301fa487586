package game

// The messages of the webhook. Nobody takes them unless hotbay.toml gives it a URL.
const (
	// Feedback is sent by a client, with a Note for the game's makers, at most once a minute.
	Feedback uint16 = 2300
	// FeedbackSent answers it with a Receipt, when the URL has answered or failed to.
	FeedbackSent uint16 = 2301
	// Publish is announced by any module, with JSON for the URL.
	Publish uint16 = 2350
)

// MaxNote is the length of a Note, in characters.
const MaxNote = 1000

// A Note is a player's feedback.
type Note struct {
	Text string `json:"text"`
}

// A Receipt says whether feedback has arrived.
type Receipt struct {
	OK bool `json:"ok"`
}
