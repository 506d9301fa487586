package typed

import (
	"encoding"
	"fmt"
	"reflect"
	"strings"
)

// truths has the words that spreadsheets save for true and false, which follow their language.
var truths = map[string]bool{
	"true": true, "yes": true, "1": true, "wahr": true, "vrai": true, "verdadero": true, "verdadeiro": true, "vero": true,
	"false": false, "no": false, "0": false, "falsch": false, "faux": false, "falso": false, "": false,
}

// setMember sets a field of a row from its cell. mark is the table's decimal mark, or 0.
func setMember(v reflect.Value, f *field, text string, mark byte) error {
	for _, i := range f.index {
		if v.Kind() == reflect.Pointer && !v.CanSet() {
			return fmt.Errorf("it cannot be set, since it is in the unexported %s", v.Type())
		} else if v.Kind() == reflect.Pointer {
			v = filled(v)
		}
		v = v.Field(i)
	}
	if text == "" && (f.optional || v.Kind() == reflect.Pointer) {
		return nil
	}
	for v.Kind() == reflect.Pointer {
		v = filled(v)
	}
	if custom, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return custom.UnmarshalText([]byte(text))
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		truth, known := truths[strings.ToLower(text)]
		if !known {
			return fmt.Errorf("it must be TRUE or FALSE, not %.60q", text)
		}
		v.SetBool(truth)
	case v.CanInt() || v.CanUint() || v.CanFloat():
		return setCellNumber(v, text, mark)
	default:
		return fmt.Errorf("a cell cannot hold the module's %s; give that type an UnmarshalText method", v.Type())
	}
	return nil
}

func setCellNumber(v reflect.Value, text string, mark byte) error {
	if text == "" {
		return fmt.Errorf("it is empty, and must be %s", describe(v.Type()))
	}
	n := splitNumber(text)
	if n.mayBeThousands() && (n.mark != mark || !v.CanFloat()) {
		remedy := "write " + n.whole + n.fraction
		if v.CanFloat() {
			remedy += " or " + text + "0"
		}
		return fmt.Errorf("in %s, the %q may be a decimal mark or separate thousands; %s", text, n.mark, remedy)
	}
	digits := n.whole
	if v.CanFloat() && n.mark != 0 || strings.Trim(n.fraction, "0") != "" {
		digits += "." + n.fraction
	}
	if strings.Trim(text, "0123456789+-.,eE") != "" || !setNumber(v, digits) {
		return fmt.Errorf("it must be %s, with no unit and nothing between thousands, not %.60q", describe(v.Type()), text)
	}
	return nil
}

// A number is a cell's text, cut at its first point or comma.
type number struct {
	whole, fraction string
	mark            byte
}

func splitNumber(text string) number {
	i := strings.IndexAny(text, ".,")
	if i < 0 {
		return number{whole: text}
	}
	return number{text[:i], text[i+1:], text[i]}
}

// mayBeThousands reports whether it looks like 1,234 or 1.234.
func (n number) mayBeThousands() bool {
	whole := strings.TrimLeft(n.whole, "+-")
	return len(n.fraction) == 3 && len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' &&
		strings.Trim(whole+n.fraction, "0123456789") == ""
}

func isFloat(t reflect.Type) bool {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64
}
