package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// Record adds an event to the ledger, such as a purchase with its price. It is about a player, or for the zero Entity about
// the scene, and it is saved with the transaction. detail is any text of up to 64 KiB, such as JSON.
func (tx *Tx) Record(about Entity, event, detail string) {
	tx.begins(abi.OpRecord).U64(about.id).Text(event).Value(abi.StringValue(detail))
}

// Count adds to a counter if the transaction commits. /metrics has its sum over all scenes as hotbay_game_NAME_total.
// A name is 1 to 64 of a-z, 0-9 and _.
func (tx *Tx) Count(name string, more float64) {
	tx.begins(abi.OpMeasure).Text(name).Bool(false).F64(more)
}

// Gauge sets this scene's part of a gauge if the transaction commits. /metrics has its sum over the open scenes as hotbay_game_NAME.
func (tx *Tx) Gauge(name string, value float64) {
	tx.begins(abi.OpMeasure).Text(name).Bool(true).F64(value)
}

// A Command is something that operators can have the module do, from the console or with hotbay command.
type Command = abi.Command

// A Parameter is one of a Command's arguments.
type Parameter = abi.Parameter

// An Order is one use of a Command.
type Order struct {
	// Operator is the name of the token that was used.
	Operator string
	// Player is the one whom the operator has named, or zero. The command then runs where that player is.
	Player Entity
	// Arguments is a JSON object.
	Arguments []byte
}

// Command offers a command, which runs as one transaction and is audited. Its answer is JSON, or nil. See typed.Command.
func (m *Module) Command(c Command, run func(tx *Tx, order Order) (answer []byte, err error)) {
	m.subscribe(abi.EventCommand, 0, func(tx *Tx, msg Message) error {
		r := abi.Fields(msg.Payload)
		if r.Text() != c.Name {
			return nil
		}
		answer, err := run(tx, Order{Player: msg.Subject, Arguments: r.Bytes(), Operator: r.Text()})
		tx.begins(abi.OpAnswer).Bytes(answer)
		return err
	}, nil)
	m.manifest.Commands = append(m.manifest.Commands, c)
}
