package main

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// tab checks what is offered at the end of a line, and how the shell is to take it.
func (a author) tab(line, want string, how cobra.ShellCompDirective) {
	a.Helper()
	var out strings.Builder
	root := rootCommand()
	root.SetArgs(strings.Split(cobra.ShellCompNoDescRequestCmd+" "+line, " "))
	root.SetOut(&out)
	root.SetErr(io.Discard)
	a.check(root.ExecuteContext(a.Context()))
	if got, want := strings.Join(strings.Fields(out.String()), " "), strings.TrimSpace(fmt.Sprintf("%s :%d", want, how)); got != want {
		a.Errorf("hotbay %s<Tab> offers %q, want %q", line, got, want)
	}
}

const noFiles = cobra.ShellCompDirectiveNoFileComp

func TestArgumentsAndFlagsCompleteByWhatTheyName(t *testing.T) {
	a := author{t}
	for _, line := range []string{"serve ", "build ", "serve --data ", "restore a.zip ", "module new counter "} {
		a.tab(line, "", cobra.ShellCompDirectiveFilterDirs)
	}
	for _, line := range []string{"serve game ", "serve --http ", "module new ", "backup game --json x", "map info a --level "} {
		a.tab(line, "", noFiles)
	}
	a.tab("serve --settings ", "", cobra.ShellCompDirectiveDefault)
	a.tab("module load a.wasm ", "wasm plugin exe", cobra.ShellCompDirectiveFilterFileExt)
	a.tab("map convert ", "tmx tmj ldtk map hbmap bin dat xml json", cobra.ShellCompDirectiveFilterFileExt)
	a.tab("map render a.tmx -o ", "png", cobra.ShellCompDirectiveFilterFileExt)
	a.tab("logs --level ", "debug info warn error", noFiles)
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		a.do("completion "+shell, "# "+shell+" completion")
	}
}

func TestNamesCompleteFromTheServerUnlessAShellCouldMisreadThem(t *testing.T) {
	s := startShift(t)
	s.join("Ann")
	s.join("An$(id)")
	s.tab("module rollback ", "greeter", noFiles)
	s.tab("logs --module g", "greeter", noFiles)
	s.tab("module rollback x", "", noFiles)
	s.tab("scene map ", "hall", noFiles)
	s.tab("scene map hall ", "hall", noFiles)
	s.do("record start hall", "")
	s.tab("record get ", strings.Fields(s.do("record list", "hall"))[6], noFiles) // the first word under the headings
	s.tab("player kick ", "Ann", noFiles)
	s.tab("message send 5000 --as An", "Ann", noFiles)
	s.tab("module rollback --token wrong ", "", noFiles)
}
