// Package fold says which texts count as the same: players' names, and the texts in an index.
// Its results are saved, so a change here needs a migration.
package fold

import (
	"strings"
	"unicode"

	"github.com/mtibben/confusables"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Tidy applies NFKC, and leaves single spaces between words only.
func Tidy(name string) string {
	words := strings.FieldsFunc(norm.NFKC.String(name), func(r rune) bool { return r == ' ' })
	return strings.Join(words, " ")
}

// Name is equal for names that differ only in case, in joiners or in how they are encoded.
func Name(name string) string {
	name = strings.Join(strings.FieldsFunc(name, func(r rune) bool { return unicode.Is(unicode.Join_Control, r) }), "")
	return norm.NFKC.String(withoutCase(norm.NFD.String(Tidy(name))))
}

// Likeness is equal for names that look the same, by the skeletons of Unicode's UTS #39. It is taken before and after
// the case goes, since a letter's two cases have different look-alikes.
func Likeness(name string) string {
	return confusables.Skeleton(Name(confusables.Skeleton(Tidy(name))))
}

// Text is equal for texts that differ only in case or in how they are encoded. The start of a text gives the start of its result.
func Text(text string) string { return withoutCase(norm.NFKD.String(text)) }

// withoutCase goes beyond folding, which leaves dotless i and the two cases of Cherokee apart.
func withoutCase(text string) string {
	return strings.ToLower(strings.ToUpper(cases.Fold().String(text)))
}
