package operator

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

const (
	// topGains is how many of those who have gained most a summary names.
	topGains = 5
	// maxSteps bounds a series.
	maxSteps = 1000
)

type summaryQuery struct {
	ledgerFilter
	Step string `query:"step" doc:"such as 10s: add a series with the amounts of each step, of 1,000 steps at most"`
}

type gainRow struct {
	party
	Gained  float64 `json:"gained" doc:"below 0 for a loss"`
	Changes int     `json:"changes"`
}

type stepRow struct {
	Time time.Time `json:"time"`
	ledger.Amount
}

type flowRow struct {
	Module    string `json:"module" doc:"empty for operators and the engine"`
	Version   string `json:"version"`
	Hash      string `json:"hash"`
	Attribute string `json:"attribute"`
	ledger.Amount
	Transactions int       `json:"transactions"`
	Owners       int       `json:"owners" doc:"how many players, accounts and scenes it has changed"`
	First        time.Time `json:"first"`
	Last         time.Time `json:"last"`
	Top          []gainRow `json:"top" doc:"those who have gained most"`
	Series       []stepRow `json:"series,omitempty"`
}

func (api *API) summarize(ctx context.Context, s ledger.Summary) ([]*ledger.Flow, error) {
	err := api.Store.ReadLedger(ctx, s.Range, func(entries []ledger.Entry) bool {
		s.Add(entries)
		return true
	})
	return s.Flows(), classify(err)
}

func (api *API) summary(r *http.Request, in summaryQuery) ([]flowRow, error) {
	q, err := api.ledgerQuery(r.Context(), in.ledgerFilter)
	s := ledger.Summary{Query: q}
	if err == nil && in.Step != "" {
		s.Step, err = parseTerm("step", in.Step)
	}
	if err != nil {
		return nil, classify(err)
	}
	if span := ledger.TimeOf(cmp.Or(q.Until, ledger.StampOf(time.Now()))).Sub(ledger.TimeOf(q.Since)); s.Step > 0 && span/s.Step > maxSteps {
		return nil, badRequest("step: that makes over %d steps; give a longer one, or a later since", maxSteps)
	}
	flows, err := api.summarize(r.Context(), s)
	rows := []flowRow{}
	for i := 0; i < len(flows) && err == nil; i++ {
		f := flows[i]
		gains := f.Gains()
		row := flowRow{
			Module: f.Module, Version: f.Version, Hash: f.Hash, Attribute: f.Attribute, Amount: f.Amount,
			Transactions: f.Transactions, Owners: len(gains), First: ledger.TimeOf(f.First), Last: ledger.TimeOf(f.Last),
		}
		for _, stamp := range slices.Sorted(maps.Keys(f.Series)) {
			row.Series = append(row.Series, stepRow{ledger.TimeOf(stamp), *f.Series[stamp]})
		}
		row.Top, err = api.gainRows(r.Context(), gains[:min(len(gains), topGains)])
		rows = append(rows, row)
	}
	return rows, err
}

func (api *API) gainRows(ctx context.Context, gains []ledger.Gain) ([]gainRow, error) {
	owners, rows := make([]saved.OwnerID, len(gains)), make([]gainRow, len(gains))
	for i, g := range gains {
		owners[i] = g.Owner
	}
	parties := map[saved.OwnerID]party{}
	err := api.describeParties(ctx, parties, owners)
	for i, g := range gains {
		rows[i] = gainRow{parties[g.Owner], g.Gained, g.Changes}
	}
	return rows, classify(err)
}

func (api *API) gains(r *http.Request, in ledgerFilter, send func(...gainRow) error) error {
	q, err := api.ledgerQuery(r.Context(), in)
	if err != nil {
		return classify(err)
	}
	if q.Attribute == "" {
		return badRequest("attribute: say which one to add up; the summary lists them")
	}
	flows, err := api.summarize(r.Context(), ledger.Summary{Query: q, Together: true})
	if err != nil || len(flows) == 0 {
		return err
	}
	for some := range slices.Chunk(flows[0].Gains(), maxPlayers) {
		rows, err := api.gainRows(r.Context(), some)
		if err == nil {
			err = send(rows...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
