package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

// completionTimeout is how long a press of Tab waits for a server.
const completionTimeout = time.Second

func init() { commands = append(commands, completionCommand) }

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the script that completes commands in bash, zsh, fish or powershell",
		Long: "Print the script that completes commands in bash, zsh, fish or powershell. Put the example's line for your\n" +
			"shell in its start-up file. Bash needs the bash-completion package, and zsh must have run compinit.\n\n" +
			"The names of modules, scenes, maps, players and journals come from the server that the command would find.",
		Example: "  source <(hotbay completion bash)\n  source <(hotbay completion zsh)\n  hotbay completion fish | source\n" +
			"  hotbay completion powershell | Out-String | Invoke-Expression",
		Args: needArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root, out := cmd.Root(), cmd.OutOrStdout(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return fmt.Errorf("there is no script for the shell %q; give bash, zsh, fish or powershell", args[0])
		},
	}
}

var (
	anyFile   = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	anyFolder = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	mapFiles  = filesEnding("tmx", "tmj", "ldtk", "map", "hbmap", "bin", "dat", "xml", "json")
)

// completers are found by the word that the help has for an argument or for a flag's value,
// first under the name of the top-level command. Other words have nothing to complete.
var completers = map[string]cobra.CompletionFunc{
	"file": anyFile, "dir": anyFolder, "folder": anyFolder, "src": anyFolder,
	"map file": mapFiles, "map in": mapFiles, "map out": anyFile, "map --output": filesEnding("png"),
	"module file":  filesEnding("wasm", "plugin", "exe"),
	"restore file": filesEnding("zip"),

	"module": fromServer(listedAt("/api/modules")), "scene": fromServer(listedAt("/api/scenes")), "journal": fromServer(listedAt("/api/journals")),
	"map": fromServer(mapNames), "player": fromServer(playerNames),

	"shell":       oneOf("bash", "zsh", "fish", "powershell"),
	"roles":       oneOf("realm", "match", "mirror"),
	"logs level":  oneOf("debug", "info", "warn", "error"),
	"player type": oneOf("int", "float", "text", "base64"),
	"map format":  oneOf("tmx", "tmj", "classic", "movingai", "hotbay"),
}

func filesEnding(endings ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(endings, cobra.ShellCompDirectiveFilterFileExt)
}

func oneOf(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// completer returns that of the first word which has one.
func completer(cmd *cobra.Command, words ...string) cobra.CompletionFunc {
	top := append(strings.Fields(cmd.CommandPath()), "")[1]
	for _, word := range words {
		word = strings.ToLower(strings.Trim(word, "[]."))
		for _, key := range []string{top + " " + word, word} {
			if complete := completers[key]; complete != nil {
				return complete
			}
		}
	}
	return cobra.NoFileCompletions
}

// addCompletion gives the arguments and flags of cmd, and of all below it, their completers.
func addCompletion(cmd *cobra.Command) {
	// A usage's arguments end at its first flag or alternative.
	words := strings.Fields(cmd.Use)[1:]
	if end := slices.IndexFunc(words, func(w string) bool { return w == "|" || strings.HasPrefix(strings.TrimPrefix(w, "["), "-") }); end >= 0 {
		words = words[:end]
	}
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			word := ""
			if len(args) < len(words) {
				word = words[len(args)]
			} else if len(words) > 0 && strings.Contains(words[len(words)-1], "...") {
				word = words[len(words)-1]
			}
			return completer(cmd, word)(cmd, args, typed)
		}
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if word, _ := pflag.UnquoteUsage(f); word != "" {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, completer(cmd, "--"+f.Name, word)) // it may have one of its own
		}
	})
	for _, sub := range cmd.Commands() {
		addCompletion(sub)
	}
}

// plainName matches what every shell takes as it is. Players choose their own names, so no other is offered.
var plainName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.#-]*$`)

// A nameLister gets names from a server. Where get fails, it leaves its answer empty.
type nameLister func(get func(path string, answer any), args []string, typed string) []string

// fromServer completes names from the server that the command would find, and offers none if there is none.
func fromServer(list nameLister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		flag := func(name string) string {
			value, _ := cmd.Flags().GetString(name)
			return value
		}
		client, err := remote.Find(remote.Options{URL: flag("admin"), Token: flag("token"), Data: flag("data"), CA: flag("ca")})
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		names := list(func(path string, answer any) { _ = client.Call(ctx, http.MethodGet, path, nil, answer) }, args, typed)
		return slices.DeleteFunc(names, func(name string) bool {
			return !strings.HasPrefix(name, typed) || !plainName.MatchString(name)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

type listedName struct {
	Name string
	Maps []string
}

func namesOf(list []listedName) (names []string) {
	for _, item := range list {
		names = append(names, item.Name)
	}
	return names
}

// listedAt gets the names in the list at a path of the admin API.
func listedAt(path string) nameLister {
	return func(get func(string, any), _ []string, _ string) []string {
		var list []listedName
		get(path, &list)
		return namesOf(list)
	}
}

// mapNames lists the maps of the scene that the first argument names.
func mapNames(get func(string, any), args []string, _ string) (names []string) {
	var scenes []listedName
	get("/api/scenes", &scenes)
	for _, scene := range scenes {
		if len(args) > 0 && scene.Name == args[0] {
			return scene.Maps
		}
	}
	return nil
}

// playerNames lists those who are online until something is typed, and then all whose names begin so.
func playerNames(get func(string, any), _ []string, typed string) []string {
	var found struct{ Players []listedName }
	get("/api/players?search="+url.QueryEscape(typed), &found)
	return namesOf(found.Players)
}
