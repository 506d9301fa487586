package operator

import (
	"maps"
	"slices"
	"strings"
	"unicode"
)

// minSlipLength is how many characters a name needs before one that differs in a single place is taken for a slip.
const minSlipLength = 4

// trimPath takes the spaces off each part of an attribute's path, unless the player has one with just those.
func trimPath(path string, held map[string]any) string {
	if _, has := held[path]; has {
		return path
	}
	parts := strings.Split(path, "/")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return strings.Join(parts, "/")
}

// meant gives what a path was probably meant to be, if it is new and nearly one of those known, and else "".
func meant(path string, held map[string]any, declared []string) string {
	known, parts := slices.Concat(slices.Sorted(maps.Keys(held)), declared), strings.Split(path, "/")
	for i, part := range parts {
		var siblings []string
		for _, other := range known {
			if others := strings.Split(other, "/"); len(others) > i && slices.Equal(others[:i], parts[:i]) {
				siblings = append(siblings, others[i])
			}
		}
		if slices.Contains(siblings, part) {
			continue
		}
		if near := slices.IndexFunc(siblings, func(other string) bool { return isSlip(part, other) }); near >= 0 {
			parts[i] = siblings[near]
			return strings.Join(parts, "/")
		}
	}
	return ""
}

// isSlip reports whether two names differ only in case, or by one letter that is wrong, missing, extra or swapped with the next.
// Names that differ in a digit are a series.
func isSlip(typed, known string) bool {
	a, b := []rune(strings.ToLower(typed)), []rune(strings.ToLower(known))
	long := max(len(a), len(b)) >= minSlipLength
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	oneLetter := (swapped || len(a) <= 1 && len(b) <= 1) && !slices.ContainsFunc(slices.Concat(a, b), unicode.IsDigit)
	return len(a)+len(b) == 0 || long && oneLetter
}
