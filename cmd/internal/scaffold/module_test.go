package scaffold

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/hotbay-engine/hotbay"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
)

func TestANewModuleTakesNoNameOrIDOfTheSchemas(t *testing.T) {
	game := t.TempDir()
	check(t, Game(game, "empty", hotbay.Source()))
	const mine = `syntax = "proto3"; import "hotbay.proto"; message MyShop2Request { option (hotbay.id) = 0x1388; }`
	check(t, tree{"messages/my-shop.proto": []byte(mine)}.write(game))
	typed, err := Module(t.Context(), game, "my-shop", false)
	check(t, err)
	if typed.ID != firstID+idStep || typed.Request != "MyShop3Request" || filepath.Base(typed.Schema) != "my-shop3.proto" {
		t.Errorf("it has made %+v", typed)
	}

	check(t, tree{"messages/my-shop.proto": []byte("message {")}.write(game))
	if _, err := Module(t.Context(), game, "bank", false); !errors.Is(err, generate.ErrSchema) {
		t.Errorf("a schema with a mistake gave %v", err)
	}
}

func TestAnImportFollowsTheNearestGoMod(t *testing.T) {
	top := t.TempDir()
	check(t, tree{"go.mod": []byte("// Ours.\r\nmodule example.com/studio\r\n")}.write(top))
	if got, err := importPath(filepath.Join(top, "server", "messages")); got != "example.com/studio/server/messages" {
		t.Errorf("it is %q, %v", got, err)
	}
}
