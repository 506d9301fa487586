package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/engine"
)

func init() { commands = append(commands, aiCommand) }

func aiCommand() *cobra.Command {
	var o engine.AIOptions
	cmd := &cobra.Command{
		Use:   "ai [DIR]",
		Short: "Run a realm's NPC behaviours on a separate server",
		Long: "Joins the realm of the game in DIR over NATS, and takes over the NPCs of its maps until SIGTERM or Ctrl-C.\n" +
			"It gets the realm's modules by itself. While it is away, the realm runs those NPCs.",
		Example: "  hotbay ai mygame\n  hotbay ai mygame --name woods --maps forest,dungeon --nats tls://realm.example.com:4222",
		Args:    needArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Log, o.LogJSON = cmd.ErrOrStderr(), asJSON(cmd)
			if data := dataFolder(""); o.Cache == "" && data != "" {
				o.Cache = filepath.Join(data, "cache")
			}
			if err := engine.RunAI(cmd.Context(), folderArg(args), o); cmd.Context().Err() == nil {
				return err
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.Name, "name", "", "its `name` among the realm's AI servers (default ai-PID)")
	f.StringSliceVar(&o.Maps, "maps", nil, "the `names` of the maps whose NPCs it takes (default all)")
	f.StringVar(&o.NATS, "nats", "", "the `URL` of the realm's NATS (default as hotbay.toml says)")
	f.StringVar(&o.Realm, "realm", "", "the `name` of the realm to join (default as hotbay.toml says)")
	f.StringVar(&o.Settings, "settings", "", "a `file` to read in place of DIR/hotbay.toml")
	f.StringVar(&o.Cache, "cache", "", "the `folder` for compiled modules (default cache in $HOTBAY_DATA, or in DIR/data)")
	f.BoolVar(&o.AllowProcessUpload, "allow-process-upload", false, "let the realm send native code, which runs outside the sandbox")
	return cmd
}
