package scene

import (
	"encoding/json"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Pause implements Seat. A player who steers into an outage stops.
func (p *Player) Pause() { p.control(&pauseOrder{}) }

type pauseOrder struct{ bare }

func (*pauseOrder) obey(s *Scene, e *entity) {
	if e.player.paused = true; e.gait == steering {
		s.open(e, 0)
		s.halt(e)
		s.end(applyIfDown)
	}
}

// Refresh implements Seat.
func (p *Player) Refresh() { p.control(&refreshOrder{}) }

type refreshOrder struct{ bare }

func (*refreshOrder) obey(_ *Scene, e *entity) { e.player.paused, e.viewer.fresh = false, true }

// Leave implements Seat.
func (p *Player) Leave() { p.Evict(protocol.CloseBye, "") }

// Evict ends the player's stay, after the frames already received have had their turn.
func (p *Player) Evict(code protocol.CloseCode, reason string) {
	p.mu.Lock()
	again := p.evicted
	p.evicted = true
	p.mu.Unlock()
	if !again {
		p.control(&evictOrder{code, reason})
	}
}

type evictOrder struct {
	closeCode protocol.CloseCode
	reason    string
}

func (o *evictOrder) obey(s *Scene, e *entity) { s.sendOff(e, closeWith(o.closeCode, o.reason)) }

// Refuse tells the client that something which a module asked for on its behalf has failed.
func (p *Player) Refuse(id uint16, reason string) {
	p.control(&refuseOrder{id, clip(reason, maxReasonBytes)})
}

type refuseOrder struct {
	id     uint16
	reason string
}

func (o *refuseOrder) obey(s *Scene, e *entity) {
	s.refuseFrame(e.player, 0, o.id, &refusal{code: protocol.RefusedUnavailable, reason: o.reason}, 0)
}

// Summon brings the player to the start of an instance.
func (p *Player) Summon(instance string) { p.control(&summonOrder{instance}) }

type summonOrder struct{ instance string }

func (o *summonOrder) obey(s *Scene, e *entity) {
	if o.instance != s.cfg.Name && !s.Mirror() {
		s.sendOff(e, &departure{to: Spot{Scene: o.instance}})
	}
}

// SetStatus changes the player's match status, and tells the client and the modules.
func (p *Player) SetStatus(status abi.Status, activity, code string) {
	p.control(&statusOrder{status, activity, code})
}

type statusOrder struct {
	status           abi.Status
	activity, reason string
}

func (o *statusOrder) obey(s *Scene, e *entity) { s.setStatus(e, o.status, o.activity, o.reason) }

func (s *Scene) setStatus(e *entity, status abi.Status, activity, code string) {
	e.player.status = status
	body, _ := json.Marshal(protocol.Status{Status: status.String(), Activity: activity, Code: code}) // strings always encode
	s.push(e.player, protocol.AppendFrame(nil, protocol.FrameStatus, body), 0)
	var w abi.Writer
	s.raise(event{id: abi.EventStatus, entity: e, payload: w.U8(uint8(status)).Text(activity).Text(code).Done()})
}
