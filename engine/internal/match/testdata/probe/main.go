// Probe's rules pair tickets off in order. A match's data is the file "label", and how many rounds the copy has played.
package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("probe", "1", func(m *sdk.Module) {
		label, _ := m.File("label")
		rounds := 0
		play := func(r *sdk.Round) error {
			rounds++
			for i := 1; i < len(r.Tickets); i += 2 {
				r.Match(fmt.Appendf(nil, "%s%d", label, rounds), []*sdk.Ticket{&r.Tickets[i-1]}, []*sdk.Ticket{&r.Tickets[i]})
			}
			for i, t := range r.Tickets {
				switch string(t.Data) {
				case "panic":
					panic("as asked")
				case "spin":
					for rounds > 0 {
						rounds |= 1
					}
				case "fail":
					return errors.New("as asked")
				case "reject":
					r.Reject(&r.Tickets[i])
				case "log":
					m.Logf("%s %s %s %d %s %v %v", r.Region, r.Activity, r.Template, t.ID, t.Realm, t.Waited, t.Members)
				}
			}
			return nil
		}
		m.Rule("duel", sdk.Rule{Play: play})
		m.Rule("fresh", sdk.Rule{Play: play, Fresh: true})
		m.Rule("late", sdk.Rule{Play: play, Window: time.Second})
	})
}

func main() { sdk.Main() }
