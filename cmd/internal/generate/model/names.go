package model

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// nameTypes gives each type its name. A type of the game's keeps its own against a well-known one.
func (l *loader) nameTypes() {
	short := func(n *Named) string {
		name := ""
		for part := range strings.SplitSeq(strings.TrimPrefix(n.FullName, l.packageOf(n)+"."), ".") {
			name += typeName(part)
		}
		return name
	}
	packages := map[string][]string{}
	for _, n := range l.schema.Types() {
		if !builtIn(n.File) {
			packages[short(n)] = append(packages[short(n)], l.packageOf(n))
		}
	}
	for _, n := range l.schema.Types() {
		n.Name = short(n)
		own := l.packageOf(n)
		if own != "" && slices.ContainsFunc(packages[n.Name], func(p string) bool { return p != own }) {
			n.Name = Pascal(own) + n.Name
		}
	}
}

func (l *loader) packageOf(n *Named) string {
	return string(l.declared[n.FullName].ParentFile().Package())
}

// Types lists the messages, the enums and the lists of attributes.
func (s *Schema) Types() (types []*Named) {
	for _, m := range s.Messages {
		types = append(types, &m.Named)
	}
	for _, e := range s.Enums {
		types = append(types, &e.Named)
	}
	for _, a := range s.Attributes {
		types = append(types, &a.Named)
	}
	return types
}

// typeName keeps a name that starts with a capital, such as NPCInfo or C2S_Login, as its author wrote it.
func typeName(name string) string {
	if unicode.IsUpper(rune(name[0])) {
		return name
	}
	return Pascal(name)
}

var (
	lowerThenUpper = regexp.MustCompile(`([a-z])([A-Z])`)
	upperThenWord  = regexp.MustCompile(`([A-Z0-9])([A-Z][a-z])`)
	word           = regexp.MustCompile(`[A-Za-z0-9]+`)
)

// words splits a name in any style. The first word starts with a letter.
func words(name string) []string {
	name = upperThenWord.ReplaceAllString(lowerThenUpper.ReplaceAllString(name, "$1 $2"), "$1 $2")
	found := word.FindAllString(name, -1)
	if len(found) == 0 || unicode.IsDigit(rune(found[0][0])) {
		return append([]string{"x"}, found...)
	}
	return found
}

// Pascal writes a name as in MaxHp.
func Pascal(name string) string {
	var b strings.Builder
	for _, w := range words(name) {
		b.WriteString(strings.ToUpper(w[:1]) + strings.ToLower(w[1:]))
	}
	return b.String()
}

// Camel writes a name as in maxHp.
func Camel(name string) string {
	name = Pascal(name)
	return strings.ToLower(name[:1]) + name[1:]
}

// Snake writes a name as in max_hp.
func Snake(name string) string { return strings.ToLower(strings.Join(words(name), "_")) }

// withoutPrefix turns COLOR_RED of the enum Color into RED.
func withoutPrefix(value, enum string) string {
	rest, found := strings.CutPrefix(Snake(value), Snake(enum)+"_")
	if !found || unicode.IsDigit(rune(rest[0])) {
		return value
	}
	return strings.ToUpper(rest)
}

// A Scope hands out names that differ from each other and from a language's own.
type Scope map[string]bool

// NewScope takes the reserved names, separated by white space.
func NewScope(reserved string) Scope {
	s := Scope{}
	for name := range strings.FieldsSeq(reserved) {
		s[name] = true
	}
	return s
}

// Take returns name, with as many underscores after it as make it free, and also free after each of the prefixes.
func (s Scope) Take(name string, prefixes ...string) string {
	prefixes = append(prefixes, "")
	for slices.ContainsFunc(prefixes, func(prefix string) bool { return s[prefix+name] }) {
		name += "_"
	}
	for _, prefix := range prefixes {
		s[prefix+name] = true
	}
	return name
}

// Printable makes text safe for one line of a comment, in any language.
func Printable(text string) string {
	return strings.TrimRight(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, strings.ToValidUTF8(text, "\uFFFD")), " ")
}
