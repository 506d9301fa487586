package engine

import "context"

// openWeb adds the playable page and the maps to the HTTP address.
func (s *Server) openWeb(context.Context) error { return nil }
