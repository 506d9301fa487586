package backup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// checkEvery is how often a Schedule is asked whether a backup is due, and retryAfter how long it rests after a failure.
	checkEvery = 10 * time.Second
	retryAfter = 5 * time.Minute
)

// Settings is the [backup] table of hotbay.toml.
type Settings struct {
	// Folder turns the schedule on.
	Folder       string `toml:"folder"`
	EveryMinutes int    `toml:"every_minutes"`
	Keep         int    `toml:"keep"`
}

// DefaultSettings are those of a game that gives none.
func DefaultSettings() Settings { return Settings{EveryMinutes: 24 * 60, Keep: 7} }

// A Schedule takes a running realm's backups. The files' names are its only memory, so a restart neither skips nor adds one.
type Schedule struct {
	Settings
	Realm   Realm
	RealmID int
	// Leads reports whether this server is the one of the realm's that takes them.
	Leads func() bool
	Log   *slog.Logger

	failed  time.Time
	problem atomic.Pointer[string]
}

// Check refuses a folder that would be lost with the data.
func (s *Schedule) Check() error {
	_, err := checkTarget(s.Realm.Dir, s.path(time.Time{}))
	return err
}

// Run calls Tend until ctx ends.
func (s *Schedule) Run(ctx context.Context) {
	for tick := time.Tick(checkEvery); ; {
		s.Tend(ctx, time.Now())
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// Tend takes a backup if one is due, and then removes the oldest.
func (s *Schedule) Tend(ctx context.Context, now time.Time) {
	every := time.Duration(s.EveryMinutes) * time.Minute
	within := func(period time.Duration, t time.Time) bool { return !t.After(now) && now.Sub(t) < period }
	if !s.Leads() {
		s.problem.Store(nil)
		return
	}
	taken := s.list()
	if within(min(every, retryAfter), s.failed) || slices.ContainsFunc(taken, func(t time.Time) bool { return within(every, t) }) {
		return
	}
	err := s.take(ctx, now, taken)
	if err == nil || ctx.Err() != nil {
		s.problem.Store(nil)
		return
	}
	s.failed = now
	s.problem.Store(new("the scheduled backup has failed: " + err.Error()))
	s.Log.Error("the scheduled backup has failed, and is tried again", "error", err)
}

// Problems says why the last backup has failed, if it has.
func (s *Schedule) Problems() []string {
	if problem := s.problem.Load(); problem != nil {
		return []string{*problem}
	}
	return nil
}

const timeInName = "20060102-150405"

func (s *Schedule) name(t time.Time) string {
	return fmt.Sprintf("realm-%d-%s.zip", s.RealmID, t.UTC().Format(timeInName))
}

func (s *Schedule) path(t time.Time) string { return filepath.Join(s.Folder, s.name(t)) }

// list gives the times of the files that have a scheduled backup's name, oldest first.
func (s *Schedule) list() (times []time.Time) {
	entries, _ := os.ReadDir(s.Folder) // take makes the folder, or says what is wrong with it
	for _, entry := range entries {
		name := entry.Name()
		if start := len(name) - len(timeInName+".zip"); start > 0 {
			if t, err := time.Parse(timeInName+".zip", name[start:]); err == nil && name == s.name(t) {
				times = append(times, t)
			}
		}
	}
	return times
}

// take removes only backups of the same database, so a realm that has started afresh by mistake pushes out no good one.
func (s *Schedule) take(ctx context.Context, now time.Time, earlier []time.Time) error {
	if err := os.MkdirAll(s.Folder, 0o700); err != nil {
		return err
	}
	m, err := Write(ctx, s.Realm, s.path(now))
	if err != nil {
		return err
	}
	s.Log.Info("a scheduled backup is written", "file", s.path(now), "players", m.Players)
	kept := 1
	for _, t := range slices.Backward(earlier) {
		if old, unreadable := checkTarget(s.Realm.Dir, s.path(t)); unreadable != nil || old.Identity != m.Identity {
			continue
		}
		if kept++; kept > s.Keep {
			err = errors.Join(err, os.Remove(s.path(t)))
		}
	}
	return err
}
