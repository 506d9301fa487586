package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestAnOperatorListsAndQueriesIndexes(t *testing.T) {
	s, _ := startZoo(t)
	for name, coins := range map[string]string{"ann": "9", "bob": "30", "cat": "12"} {
		s.join(name)
		s.do("player set "+name+" coins "+coins, "")
		s.do("player set "+name+` cages/7 {"label":"`+coins+`"}`, "")
	}
	s.until("index list", func(list string) bool { return strings.Count(list, "ready") == 2 })
	s.do("index list --json", `"name":"cages","module":"keeper","attribute":"cages","type":"zoo.Zoo.Cage","by":["label","$key"]`)

	shows := func(line, want string) string {
		t.Helper()
		out := s.do("index query "+line, "")
		if got := strings.Join(strings.Fields(out), " "); !regexp.MustCompile("^RANK PLAYER KEY VALUE " + want + "$").MatchString(got) {
			t.Errorf("%s shows %q, want %q", line, got, want)
		}
		return out
	}
	_, after, _ := strings.Cut(shows("rich -n 2 --ranked", `1 of 3 bob 30 2 of 3 cat 12 There are more.*`), "add ")
	shows("rich "+strings.TrimSpace(after), "ann 9")
	shows("rich --min 9 --max 12.5 --reverse", "ann 9 cat 12")
	shows("rich --around CAT -n 1", "2 of 3 cat 12 There.*")
	shows("cages --equal 30 --equal 7", `bob 7 {"label":"30"}`)
	shows("cages --prefix 1 --around cat --around-key 7", `1 of 1 cat 7 {"label":"12"}`)
	s.do("index query cages --equal 9 --json", `"value":{"json":{"label":"9"}}`)

	s.refused("index query poor", "hotbay index list")
	s.refused("index query rich --equal 1 --max 2", "bounds 2 fields")
	s.refused("index query rich --after ?", "not the next of a page")
	s.refused("index query rich -n 1001", "1000 at most")
	s.refused("index query rich --around zed", "zed")
}
