package gateway

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachAlarmRingsOnceAndWithinItsGrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, random, began := newAlarms(), rand.New(rand.NewPCG(1, 2)), time.Now()
		sessions, want := make([]session, 50), map[*session]time.Duration{}
		for changes := 5000; changes > 0 || len(want) > 0; {
			select {
			case <-a.timer.C:
				now := time.Since(began)
				for _, s := range a.ring(now, nil) {
					if due, set := want[s]; !set || now < due {
						t.Fatalf("at %v an alarm rang that was set (%t) for %v", now, set, due)
					}
					delete(want, s)
				}
			case <-time.After(time.Duration(random.IntN(3000)) * time.Microsecond):
				s, now := &sessions[random.IntN(len(sessions))], time.Since(began)
				if changes--; changes%7 == 0 {
					a.remove(s)
					delete(want, s)
				} else if changes > 0 {
					want[s] = now + time.Duration(1+random.IntN(100_000))*time.Microsecond
					a.set(s, now, want[s])
				}
			}
			for _, due := range want {
				if time.Since(began) > due+alarmGrain {
					t.Fatalf("the alarm for %v has not rung at %v", due, time.Since(began))
				}
			}
		}
	})
}
