package main

import (
	"crypto/rand"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hotbay-engine/hotbay"
)

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}

var exampleCall = regexp.MustCompile(`\bhotbay [^|&)>\n]*`)

func TestEveryCommandHasAnExampleThatItAccepts(t *testing.T) {
	eachCommand(rootCommand(), func(cmd *cobra.Command) {
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s needs a description, and an example of itself", cmd.CommandPath())
		}
		for _, call := range exampleCall.FindAllString(cmd.Example, -1) {
			if err := checkShell(call); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestEveryCommandChecksItsArgumentsAndWritesDefaultsAlike(t *testing.T) {
	eachCommand(rootCommand(), func(cmd *cobra.Command) {
		surplus := strings.Fields("a b c d")
		if err := cmd.ValidateArgs(surplus); !strings.Contains(cmd.Use, "...") && (err == nil || !strings.Contains(err.Error(), cmd.Root().Name())) {
			t.Errorf("%s with four arguments: error %v, want one that shows the usage or the help", cmd.CommandPath(), err)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if strings.Contains(f.Usage, "default:") {
				t.Errorf("%s --%s: write (default X)", cmd.CommandPath(), f.Name)
			}
		})
	})
}

func TestMistypedCommandsFailAndSuggestTheNearest(t *testing.T) {
	a := author{t}
	a.refused("stauts", "try status")
	a.refused("module lode x", "try load")
	a.refused("map nonsense", "hotbay map --help")
	a.refused("help module nonsense", "hotbay module --help")
	a.refused("completion csh", "give bash")
	a.do("help module load", "--data-files")
}

func TestVersionIsACommandAndAFlag(t *testing.T) {
	a := author{t}
	a.do("--version", a.do("version", hotbay.Version))
	var v versionInfo
	a.check(json.Unmarshal([]byte(a.do("--version --json", a.do("version --json", ""))), &v))
	if v.Version != hotbay.Version || v.Go != runtime.Version() || v.ABI < 1 || v.Protocol < 1 || v.Formats["database"] < 1 {
		t.Errorf("%+v", v)
	}
}

func TestAServiceSavesInHotbayDataAndTellsSystemdOnceItTakesPlayers(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd is Linux's")
	}
	a, game, data := author{t}, t.TempDir(), t.TempDir()
	a.check(os.WriteFile(filepath.Join(game, "hotbay.toml"), nil, 0o644))
	systemd, err := net.ListenPacket("unixgram", "@"+rand.Text())
	a.check(err)
	defer systemd.Close()
	for name, value := range map[string]string{"NOTIFY_SOCKET": systemd.LocalAddr().String(), "HOTBAY_DATA": data, "HOTBAY_ADMIN": "", "HOTBAY_TOKEN": ""} {
		t.Setenv(name, value)
	}
	a.start("serve " + game + " --kcp 127.0.0.1:0 --http 127.0.0.1:0 --admin 127.0.0.1:0")
	said := make([]byte, 64)
	a.check(systemd.SetDeadline(time.Now().Add(time.Minute)))
	if n, _, err := systemd.ReadFrom(said); string(said[:n]) != "READY=1" {
		t.Fatalf("%q, %v", said[:n], err)
	}
	a.do("status", "ready")
	a.do("backup "+game+" -o "+filepath.Join(t.TempDir(), "realm.zip"), "wrote")
	if left, _ := os.ReadDir(game); len(left) != 1 {
		t.Errorf("the game's folder now holds %v", left)
	}
}
