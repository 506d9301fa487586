package engine

import (
	"context"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/erasure"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func (s *Server) openAccounts(context.Context) (err error) {
	s.accounts, err = accounts.New(s.store, accounts.Options{
		Settings: s.settings.Accounts, Dir: s.dir, Keys: s.keys, Guests: s.options.Guests, Log: s.log, Away: s.away,
		Export: func(ctx context.Context, e *accounts.Editor) (any, error) { return s.operator.ExportAccount(ctx, e) },
		Veto:   s.vetoLogin, Evict: s.evict, Room: func(account uint64) (int, bool) { return s.realm.Vacancies(account) },
	})
	return err
}

func (s *Server) evict(p accounts.Player, code protocol.CloseCode, reason string) {
	s.cluster.node.Evict(p.ID, code, reason)
	if online := s.realm.Player(p.ID); online != nil {
		online.Evict(code, reason)
	} else {
		s.realm.Order(&scene.Evict{Code: code, Reason: reason}, p.ID) // they may be on another node
	}
}

// leads reports whether this server does the work that only one of a realm's nodes should.
func (s *Server) leads() bool { return s.nodes.Leader() == s.nodes.Self() }

func (s *Server) eraseDeleted(ctx context.Context) error {
	e := &erasure.Eraser{Store: s.store, Realm: s.realm, Accounts: s.accounts, Away: s.away, Leads: s.leads, Log: s.log}
	s.problems = append(s.problems, e.Problems)
	s.keep(ctx, e.Run)
	return nil
}

func (s *Server) serveAccount(ctx context.Context, action string, req protocol.AccountRequest, address string, local bool) (any, error) {
	if !s.ready.Load() {
		return nil, unavailable("the server is starting or stopping")
	}
	return s.accounts.Serve(ctx, action, req, accounts.Client{Address: address, Local: local})
}
