package generate

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestTheZoosCodeIsUpToDate(t *testing.T) {
	result, err := Game(t.Context(), zoo)
	if check(t, err); len(result.Written)+len(result.Removed) > 0 {
		t.Errorf("it has been generated again; commit it: %+v", result)
	}
}

func TestAMistakeIsNamedByFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"message A { string a = 1 }":                                                         "expecting ';'",
		"message A { Missing a = 1; }":                                                       "unknown type Missing",
		`import "lost.proto"; message A { Lost a = 1; }`:                                     `put that file under`,
		"message A { option (hotbay.id) = 5; }":                                              "use one from 256 to 65535",
		"message A { option (hotbay.id) = 70000; }":                                          "use one from 256 to 65535",
		"message A { option (hotbay.idd) = 300; }":                                           "--options",
		"message A { option (hotbay.latest) = true; }":                                       "but no ID",
		`message A { option (hotbay.id) = 300; option (hotbay.answer) = "B"; }`:              "no such message",
		`message A { option (hotbay.id) = 300; option (hotbay.answer) = "B"; } message B {}`: "which has no ID",
		"message A { option (hotbay.id) = 300; } message B { option (hotbay.id) = 300; }":    "as has A",
		"message A { int32 a = 1 [(hotbay.audience) = OWNER]; }":                             "(hotbay.attributes)",
		"message A { option (hotbay.attributes) = true; repeated int32 a = 1; }":             "make it a map",
		`enum E { X = 0 [(hotbay.reason) = "no"]; }`:                                         "(hotbay.refusals)",
		"message A { option (hotbay.id) = 300; option (from) = MODULES; }":                   "no option (from); write (hotbay.from)",
		"message A { option (hotbay.id) = 300; option (hotbya.from) = MODULES; }":            "write (hotbay.from)",
		"message A { option hotbay.id = 300; }":                                              "write (hotbay.id)",
		"message A { int32 a = 1 [(Hotbay.audience) = OWNER]; }":                             "write (hotbay.audience)",
		"message A { google.protobuf.Timestamp at = 1; }":                                    `add: import "google/protobuf/timestamp.proto";`,
		"message A { shop.Item item = 1; }":                                                  `add: import "shop/item.proto";`,
		`import "Item.proto"; message A { shop.Item item = 1; }`:                             `write "shop/item.proto" in place of`,
		"message A {\u00a0}": "U+00A0",
	} {
		game := gameWith(t, "sub/bad.proto", head+"\n\n"+text, "shop/item.proto", head+"package shop; message Item {}")
		_, err := Game(t.Context(), game)
		if !errors.Is(err, ErrSchema) || !strings.Contains(err.Error(), filepath.Join("sub", "bad.proto")+":3:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestAnotherToolsOptionMayBeNamedLikeHotbays(t *testing.T) {
	_, err := Game(t.Context(), gameWith(t,
		"own.proto", head+`import "google/protobuf/descriptor.proto";
			extend google.protobuf.MessageOptions { int32 id = 50000; }
			message A { option (id) = 1; option (table).name = "a"; }`,
		"absent.proto", head+`import "orm.proto"; message B { option (orm.name) = "b"; }`))
	check(t, err)
}

func TestFilesAsEditorsSaveThemGiveTheSameCode(t *testing.T) {
	const clean = head + "\n// Käse\nmessage Cast {\n  option (hotbay.id) = 5000;\n  string spell = 1; // which\n}\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	code := func(text string) (all string) {
		result, err := Game(t.Context(), gameWith(t, "game.proto", text, "._game.proto", "\x00\x05", ".#game.proto", "?"))
		check(t, err)
		for _, file := range result.Written {
			data, _ := os.ReadFile(file)
			all += string(data)
		}
		return all
	}
	want := code(clean)
	if !strings.Contains(want, "// Käse") || !strings.Contains(want, "// which") {
		t.Fatal("the comments are lost")
	}
	for _, text := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.TrimSpace(clean), string(wide),
	} {
		if code(text) != want {
			t.Errorf("%q gives other code", text)
		}
	}
}

func TestOnlyGeneratedFilesAreReplacedOrRemoved(t *testing.T) {
	game := gameWith(t, "a.proto", head+"message A {} service S { rpc F(A) returns (A); }", "b.proto", head+"message B {}", "mine.go", "package messages")
	in := func(name string) string { return filepath.Join(game, Folder, name) }
	result, err := Game(t.Context(), game)
	if check(t, err); len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "a.proto:1:") {
		t.Errorf("the warnings are %q", result.Warnings)
	}
	check(t, os.Remove(in("b.proto")))
	result, err = Game(t.Context(), game)
	if check(t, err); len(result.Removed) != 1 || result.Removed[0] != in("b.pb.go") {
		t.Errorf("it has removed %q", result.Removed)
	}
	check(t, os.WriteFile(in("a.pb.go"), []byte("// Code generated by protoc-gen-go. DO NOT EDIT."), 0o644))
	if _, err := Game(t.Context(), game); err == nil || !strings.Contains(err.Error(), "not generated by Hotbay") {
		t.Errorf("another tool's file gave %v", err)
	}
}

func TestABuildLeavesTheFilesOfProtocAlone(t *testing.T) {
	game := gameWith(t, "a.proto", `syntax = "proto3"; message A {}`, "a.pb.go", "package messages")
	if result, err := Game(t.Context(), game); err != nil || len(result.Written)+len(result.Removed) > 0 {
		t.Errorf("%+v, %v", result, err)
	}
}
