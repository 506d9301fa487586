package enginetest_test

import (
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

func TestAProcessModuleWithATestFileIsBuiltAndItsLoginServiceIsAsked(t *testing.T) {
	g := enginetest.New(t, enginetest.Options{Modules: []string{"testdata/gate"}, Settings: "[[scene]]\nname = 'town'"})
	g.Join("ann")
	if _, err := g.TryJoin("bob"); err == nil || !strings.Contains(err.Error(), "the gate is closed") {
		t.Fatalf("bob's login: %v", err)
	}
}
