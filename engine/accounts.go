package engine

import (
	"context"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func (s *Server) openAccounts(context.Context) (err error) {
	s.accounts, err = accounts.New(s.store, accounts.Options{
		Settings: s.settings.Accounts, Dir: s.dir, Guests: s.options.Guests, Log: s.log,
		Veto: s.vetoLogin, Evict: s.evict, Room: func(account uint64) (int, bool) { return s.realm.Vacancies(account) },
	})
	return err
}

func (s *Server) evict(p accounts.Player, code protocol.CloseCode, reason string) {
	if online := s.realm.Player(p.ID); online != nil {
		online.Evict(code, reason)
	}
}

func (s *Server) serveAccount(ctx context.Context, action string, req protocol.AccountRequest, address string, local bool) (any, error) {
	if !s.ready.Load() {
		return nil, unavailable("the server is starting or stopping")
	}
	return s.accounts.Serve(ctx, action, req, accounts.Client{Address: address, Local: local})
}
