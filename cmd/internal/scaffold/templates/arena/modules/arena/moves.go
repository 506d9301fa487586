package main

import (
	"math"

	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold/templates/arena/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	shotDamage   = 10
	rocketDamage = 40
	rocketSpeed  = 14
	burstRadius  = 2

	// A move may come slackMS early, since a link's delay varies. One that was on its way when its fighter went down counts for graceMS.
	slackMS = 100
	graceMS = 300
)

// begin checks that a fighter may make a move now, and starts its cooldown.
func begin(tx *sdk.Tx, e sdk.Entity, move string, angle float64, cooldownMS int32) error {
	fighter, now := messages.Fighter(e), tx.Now().UnixMilli()
	readyAt := fighter.ReadyAt().Get(move)
	switch {
	case !(math.Abs(angle) <= 2*math.Pi):
		return messages.RefusalBadAngle
	case fighter.Health() == 0 && now > fighter.DownAt()+graceMS:
		return messages.RefusalDown
	case now < readyAt-slackMS:
		return messages.RefusalTooSoon
	}
	fighter.ReadyAt().Set(move, max(now, readyAt)+int64(cooldownMS))
	return nil
}

func aim(_ *sdk.Tx, msg sdk.Message, aim *messages.Aim) error {
	sdk.SendToView(msg.Sender, &messages.Aimed{Angle: aim.Angle})
	return nil
}

// shoot judges a shot by what was on the shooter's screen.
func shoot(tx *sdk.Tx, msg sdk.Message, shot *messages.Shoot) (*messages.Verdict, error) {
	shooter, seen := msg.Sender, tx.Seen()
	if err := begin(tx, shooter, "shoot", shot.Angle, rules.ShotCooldownMs); err != nil {
		return nil, err
	}
	hit := seen.Cast(sdk.Ray{From: seen.Position(shooter), Angle: shot.Angle, Range: rules.Range, Owner: shooter})
	sdk.SendToView(shooter, &messages.Tracer{Shooter: uint64(shooter.ID()), X: float32(hit.At.X), Y: float32(hit.At.Y)})
	if hit.Target.Exists() {
		hurt(tx, shooter, hit.Target, shotDamage)
	}
	if shooter.Player() == 0 {
		return nil, nil // a bot would get the verdict as a letter, and reads none
	}
	return &messages.Verdict{Target: uint64(hit.Target.ID())}, nil
}

func launch(tx *sdk.Tx, msg sdk.Message, launch *messages.Launch) error {
	if err := begin(tx, msg.Sender, "launch", launch.Angle, rules.RocketCooldownMs); err != nil {
		return err
	}
	ray := sdk.Ray{From: msg.Sender.Position(), Angle: launch.Angle, Range: 3 * rules.Range, Owner: msg.Sender}
	tx.Launch(sdk.Projectile{Ray: ray, Type: "rocket", Speed: rocketSpeed, Radius: 0.15})
	return nil
}

func burst(tx *sdk.Tx, impact sdk.Impact) error {
	sdk.SendToScene(tx, "", &messages.Burst{X: float32(impact.At.X), Y: float32(impact.At.Y), Radius: burstRadius})
	for _, e := range tx.Find(sdk.Circle(impact.Map, impact.At, burstRadius), sdk.Player|sdk.NPC, 0) {
		// A rocket bursts on a wall's face, so the line of sight ends just short of that.
		if e.ID() != impact.Owner.ID() && tx.LineOfSight(impact.Map, e.Position(), impact.At.Towards(e.Position(), 0.1)) {
			hurt(tx, impact.Owner, e, rocketDamage)
		}
	}
	return nil
}

func dash(tx *sdk.Tx, msg sdk.Message, dash *messages.Dash) error {
	if err := begin(tx, msg.Sender, "dash", dash.Angle, rules.DashCooldownMs); err != nil {
		return err
	}
	msg.Sender.Dash(dash.Angle, rules.DashDistance, rules.DashSpeed)
	return nil
}
