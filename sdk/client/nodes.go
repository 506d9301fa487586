package client

import "github.com/hotbay-engine/hotbay/sdk/protocol"

// moves reports that the session goes on at another node of its realm.
func (s *session) moves() bool { return s.handover != nil && s.handover.Session != nil }

// playAcrossNodes is play for a session and those that it goes on in. It returns the last of them. The client's own
// frames keep their numbers, so none is lost, and the game sees only a fresh view.
func (c *Client) playAcrossNodes(s *session) (*session, *CloseError) {
	for {
		end := c.play(s)
		if !s.moves() || c.life.Err() != nil {
			return s, end
		}
		next, err := c.sessionOf(s.base, *s.handover.Session)
		if err != nil {
			s.handover = nil
			return s, &CloseError{Code: protocol.CloseProtocol, Reason: "the hand-over is unusable: " + err.Error()}
		}
		// A map that is still on its way is fetched from the new node, since the old one may be stopping.
		if c.world.hasGround() {
			next.followed = s.followed
		}
		s = next
	}
}
