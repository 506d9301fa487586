package typed

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/sdk"
)

type mute struct {
	inner
	Minutes int64   `json:"minutes,omitempty" doc:"for how long"`
	Why     *string `json:"why"`
	From    time.Time
	Share   float32
	Loud    bool
	Rooms   []string
	Hidden  int `json:"-"`
}

func TestAStructsFieldsAreACommandsParameters(t *testing.T) {
	want := "[{depth int } {Name text } {minutes int for how long} {why text } {From text } {Share float } {Loud bool } {Rooms json }]"
	if got := fmt.Sprint(parameters(reflect.TypeFor[mute]())); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACommandReadsItsArgumentsAndAnswersInJSON(t *testing.T) {
	obey := obeying(func(_ *sdk.Tx, order sdk.Order, m mute) ([]any, error) {
		if m.Why == nil {
			return nil, sdk.Veto("say why")
		}
		return []any{order.Operator, m.Minutes, *m.Why, m.From.Year()}, nil
	})
	for arguments, want := range map[string]string{
		`{"minutes":10,"why":"spam","From":"2030-01-31T12:00:00Z"}`: `["ann",10,"spam",2030]`,
		`{}`:            "say why",
		`{"depth":256}`: "bad arguments",
	} {
		answer, err := obey(nil, sdk.Order{Operator: "ann", Arguments: []byte(arguments)})
		if got := fmt.Sprint(string(answer), err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", arguments, got, want)
		}
	}
}
