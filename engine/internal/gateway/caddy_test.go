//go:build proxies

package gateway

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/client"
)

// behindCaddy starts the caddy on the PATH in front of the rig, with its admin API on a socket of its own.
func behindCaddy(t *testing.T, r *rig) (reload func()) {
	dir := t.TempDir()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	// The header is one that a cloud's load balancer writes: a client's address, with its port.
	config := fmt.Sprintf(`{
	admin unix/%s
	auto_https off
}
http://%s {
	bind 127.0.0.1
	reverse_proxy %s {
		header_up X-Forwarded-For "192.0.2.9:{remote_port}"
	}
}
`, filepath.Join(dir, "admin"), address, r.http.URL)
	if err := os.WriteFile(filepath.Join(dir, "Caddyfile"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	caddy := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "caddy", append(args, "--config", "Caddyfile")...)
		cmd.Dir, cmd.Stderr = dir, t.Output()
		cmd.Env = append(os.Environ(), "XDG_CONFIG_HOME="+dir, "XDG_DATA_HOME="+dir)
		return cmd
	}
	server := caddy("run")
	if err := server.Start(); err != nil {
		t.Fatalf("%v; .ci/proxies installs it", err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	eventually(t, "Caddy listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	r.http.URL = "http://" + address
	return func() {
		if err := caddy("reload", "--force").Run(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestASessionOutlivesReloadsOfCaddy(t *testing.T) {
	r := newRig(t, unlimited, func(s *Settings) { s.TrustedProxies = []string{"127.0.0.1"} })
	reload := behindCaddy(t, r)
	c, seat := r.join("ada", client.Options{WebSocket: true})
	for i := range 3 {
		sendSeries(t, c, i*200, i*200+100)
		reload()
		sendSeries(t, c, i*200+100, i*200+200)
		expectSeries(t, c, i*200, i*200+200)
		eventually(t, "the session resumes", func() bool { return r.Stats().Resumes > int64(i) || seat.get(&seat.leaves) > 0 })
	}
	if err := echo(t, c); err != nil || seat.get(&seat.leaves) != 0 || seat.Address() != "192.0.2.9" {
		t.Errorf("%v, %d leaves, from %s", err, seat.get(&seat.leaves), seat.Address())
	}
}
