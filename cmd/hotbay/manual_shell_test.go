package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/cmd/internal/bench"
)

// otherPrograms are those that the manual calls, and whose arguments nothing here can check.
var otherPrograms = strings.Fields(`./play cat cd curl dlv do docker done dotnet echo export godot kill mkdir npm printf
	grep sed sha256sum sleep sudo tar true wait`)

var (
	hereDocument = regexp.MustCompile(`(?s)<<'END'\n.*?\nEND\n`)
	promptedLine = regexp.MustCompile(`(?m)^ *\$ (.*)`)
	shellWord    = regexp.MustCompile(`#.*|\d?>+ *&?\S+|[|&;()\n]|(?:'[^']*'|"[^"]*"|[^\s|&;()])+`)
	assignment   = regexp.MustCompile(`^\w+=`)
)

// shellCommands splits a script into the words of its commands. Where lines have a prompt, the others are output.
func shellCommands(script string) (all [][]string) {
	script = strings.ReplaceAll(hereDocument.ReplaceAllString(script, "\n"), "\\\n", " ")
	if prompted := promptedLine.FindAllStringSubmatch(script, -1); prompted != nil {
		script = ""
		for _, line := range prompted {
			script += line[1] + "\n"
		}
	}
	var words []string
	for _, word := range shellWord.FindAllString(script+"\n", -1) {
		switch {
		case strings.Contains("|&;()\n", word):
			if len(words) > 0 {
				all = append(all, words)
			}
			words = nil
		case word[0] == '#', strings.HasPrefix(strings.TrimPrefix(word, "2"), ">"):
		case len(words) == 0 && (word == "until" || assignment.MatchString(word)):
		default:
			words = append(words, strings.Trim(word, `'"`))
		}
	}
	return all
}

func checkShell(script string) error {
	var mistakes []error
	for _, words := range shellCommands(script) {
		if err := checkCommand(words[0], words[1:]); err != nil {
			mistakes = append(mistakes, fmt.Errorf("%s: %w", strings.Join(words, " "), err))
		}
	}
	return errors.Join(mistakes...)
}

func checkCommand(program string, args []string) error {
	switch {
	case program == "hotbay":
		return checkHotbay(args)
	case program == "make":
		makefile, err := os.ReadFile(checkout + "Makefile")
		if err == nil && len(args) > 0 && !strings.Contains(string(makefile), "\n"+args[0]+":") {
			return errors.New("the Makefile has no target of that name")
		}
		return err
	case program == "go":
		return checkGoCommand(args)
	case strings.HasPrefix(program, ".ci/"):
		_, err := os.Stat(checkout + program)
		return err
	case !slices.Contains(otherPrograms, program):
		return errors.New("this is no known program; fence what is no command as text")
	}
	return nil
}

// checkHotbay does all that the program does with its arguments before it runs a command.
func checkHotbay(args []string) error {
	cmd, rest, err := rootCommand().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

// checkGoCommand looks for the package, and for the benchmark that is named.
func checkGoCommand(args []string) error {
	if len(args) < 2 || !strings.HasPrefix(args[1], "./") || args[1] == "./modules/hunt" { // the tutorial's own
		return nil
	}
	if args[1] == "./cmd/hotbay-bench" && len(args) > 2 {
		names := []string{"all", "soak", "NAME", "--help"}
		for _, b := range bench.List() {
			names = append(names, b.Name)
		}
		if !slices.Contains(names, args[2]) {
			return errors.New("there is no benchmark of that name")
		}
	}
	_, err := os.Stat(checkout + args[1])
	return err
}

var mentionedFlag = regexp.MustCompile(`[ \[](--?)([a-z][\w-]*)`)

// checkMention checks a command within a sentence. That may leave arguments out, so only its names and flags count.
func checkMention(text string) error {
	words := strings.Fields(text)
	switch {
	case len(words) == 0:
		return nil
	case words[0] == "make" || words[0] == "go" || strings.HasPrefix(text, ".ci/"):
		return checkCommand(words[0], words[1:])
	case words[0] == "hotbay-bench":
		return checkGoCommand(append([]string{"run", "./cmd/hotbay-bench"}, words[1:]...))
	case words[0] != "hotbay":
		return nil
	}
	cmd, rest, err := rootCommand().Find(words[1:])
	if err != nil {
		return err
	}
	if cmd.HasSubCommands() && len(rest) > 0 && rest[0][0] != '-' {
		if err := cmd.ValidateArgs(rest[:1]); err != nil {
			return err
		}
	}
	cmd.InitDefaultHelpFlag()
	for _, m := range mentionedFlag.FindAllStringSubmatch(text, -1) {
		if cmd.Flag(m[2]) == nil && (m[1] == "--" || cmd.Flags().ShorthandLookup(m[2][:1]) == nil) {
			return fmt.Errorf("%s: unknown flag %s", text, m[1]+m[2])
		}
	}
	return nil
}
