package game

// The messages of mail.
const (
	// MailSend is sent by a client, with a Letter that has To or ToPlayer, and any of Text and Goods.
	MailSend uint16 = 1400
	// MailSent answers it with the whole Letter. One that cannot be delivered comes back to the sender's Mailbox.
	MailSent uint16 = 1401
	// MailArrived is sent to a client with a Letter that has entered its Mailbox.
	MailArrived uint16 = 1402
	// MailCollect is sent by a client, with a Letter that has only an ID. The goods go into the bag, and the letter is gone.
	MailCollect uint16 = 1403
	// MailCollected answers it with the Letter.
	MailCollected uint16 = 1404
	// GiveLetter is posted to a player by any module, with a Letter from the game: its From, Text and Goods.
	// It enters even a full Mailbox.
	GiveLetter uint16 = 1452
	// RouteLetter and DeliverLetter pass between the module's copies.
	RouteLetter   uint16 = 1450
	DeliverLetter uint16 = 1451
)

// Mailbox is a player's map attribute from a letter's ID, in decimal, to the Letter as JSON.
const Mailbox = "mail"

// MaxLetter is the length of a letter's text, in characters.
const MaxLetter = 1000

// A Letter is a piece of mail. Clients must show its names and its text as plain text.
type Letter struct {
	ID uint64 `json:"id,omitempty"`
	// To is the receiver's name. ToPlayer, their ID, serves instead where it is known.
	To         string `json:"to,omitempty"`
	ToPlayer   uint64 `json:"to_player,omitempty"`
	From       string `json:"from,omitempty"`
	FromPlayer uint64 `json:"from_player,omitempty"`
	// SentMS is Unix time in milliseconds.
	SentMS int64  `json:"sent_ms,omitempty"`
	Text   string `json:"text,omitempty"`
	Goods  Goods  `json:"goods,omitzero"`
	// Returned says why the letter has come back to its sender.
	Returned string `json:"returned,omitempty"`
}
