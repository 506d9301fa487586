package realm

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func TestPostsToEveryoneLeaveRoomForPostsToLists(t *testing.T) {
	all, list := Mailing{All: true}, Mailing{}
	mailings := slices.Repeat([]Mailing{all}, maxLasting)
	if _, err := roomFor(&all, mailings); !errors.Is(err, ErrBadMailing) {
		t.Errorf("one more to everyone gives %v", err)
	}
	if i, err := roomFor(&list, mailings); i != -1 || err != nil {
		t.Errorf("one to a list gives %d, %v", i, err)
	}
	mailings = append(mailings, slices.Repeat([]Mailing{list}, maxMailings-maxLasting)...)
	if i, err := roomFor(&list, mailings); i != maxLasting || err != nil {
		t.Errorf("the oldest list is not the one forgotten: %d, %v", i, err)
	}
	mailings[7].Expires = time.Unix(1, 0)
	if i, err := roomFor(&all, mailings); i != 7 || err != nil {
		t.Errorf("the expired one is not the one forgotten: %d, %v", i, err)
	}
}
