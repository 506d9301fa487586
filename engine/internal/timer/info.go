package timer

import (
	"cmp"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// Info is a timer as an operator sees it.
type Info struct {
	Module string `json:"module"`
	Name   string `json:"name"`
	// Due is in RFC 3339, unless its year has more than four digits.
	Due     string `json:"due"`
	Repeats string `json:"repeats,omitempty" doc:"its period, or its crontab line"`
	Saved   bool   `json:"saved"`
	Payload []byte `json:"payload,omitempty"`
}

// Describe reads a timer's row.
func Describe(row saved.Row) Info {
	_, key, value := row.Attribute()
	module, tag, name := SplitKey(key)
	if tag == ReplyTag {
		name = "(a service's reply)"
	}
	v := Read(value)
	info := Info{module, name, time.UnixMilli(v.DueMS).UTC().Format(time.RFC3339Nano), v.Cron, v.Saved, v.Payload}
	if v.PeriodMS > 0 {
		info.Repeats = cmp.Or(v.Cron, (time.Duration(v.PeriodMS) * time.Millisecond).String())
	}
	return info
}
