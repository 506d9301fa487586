package typed

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

type item struct {
	Name   string  `json:"name"`
	Price  int     `json:"sell_price"`
	Weight float64 `json:"weight"`
	Rare   bool    `json:"rare,omitempty"`
}

func TestATableIsTheSameHoweverASpreadsheetSavesIt(t *testing.T) {
	const clean = "name,sell_price,weight,rare\n\"Épée, \"\"old\"\"\",1200,1.125,true\nrope,3,0.5,\n"
	const tabs = "name\tsell_price\tweight\trare\r\n\"Épée, \"\"old\"\"\"\t1200\t1.125\tTRUE\r\nrope\t3\t0.5\tFALSE\r\n"
	unicodeText, _ := binary.Append([]byte{0xff, 0xfe}, binary.LittleEndian, utf16.Encode([]rune(tabs)))
	want := []item{{`Épée, "old"`, 1200, 1.125, true}, {"rope", 3, 0.5, false}}
	for _, text := range []string{
		clean, tabs, string(unicodeText),
		"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		",,,,\n\n" + strings.ReplaceAll(clean, "\n", ",,\n") + ",,,,,\n \n",
		"sep=|\nname|sell_price|weight|rare\n\"Épée, \"\"old\"\"\"|1200|1.125|1\nrope|3|.5",
		";;\n Name ;Sell Price;# why, then;WEIGHT;Rare\n\"Épée, \"\"old\"\"\";1200,00;\"a\nb\";1,125;WAHR\nrope; 3\u00a0;;0,5;FALSCH\n",
		"rare,weight,name,SellPrice\nyes,\"1,125\", \"Épée, \"\"old\"\"\",1200\nno,\"0,5\",rope,3\n",
	} {
		var got []item
		if err := decodeTable("f", []byte(text), &got); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q is read as %v, %v", text, got, err)
		}
	}
}

func TestAMistakeInATableIsNamedWithItsLineAndColumn(t *testing.T) {
	const header = "name;sell_price;weight;rare\n"
	for text, want := range map[string]string{
		header + "a;1;1,250":             "f:2: column C (weight): in 1,250, the ',' may be a decimal mark or separate thousands; write 1250 or 1,2500",
		header + "a;1;0,5\nb;1;1.250":    "f:3: column C (weight): in 1.250, the '.' may be",
		header + "a;1.000;0.5":           "f:2: column B (sell_price): in 1.000,",
		header + "a;1,5;1":               "f:2: column B (sell_price): it must be a whole number",
		header + "a;1,23E+11;1":          "f:2: column B (sell_price): it must be a whole number",
		header + "a;1;1.234,5":           "f:2: column C (weight): it must be a number",
		header + "a;1;NaN":               "f:2: column C (weight): it must be a number",
		header + "a;1;5%":                "f:2: column C (weight): it must be a number",
		header + "\"a\nb\";1;1\n\nc;;1":  "f:5: column B (sell_price): it is empty",
		"sep=;\n" + header + "a;1;1;ok":  "f:3: column D (rare): it must be TRUE or FALSE",
		header + "a;1;1;;x":              `f:2: column E: "x" is in a column with no name`,
		header + "a;\"1;1\nb;1;1":        "f:2: column B: a quote is out of place",
		header + "\xe9p\xe9e;1;1":        "f:2: the text is not UTF-8",
		"name,price,weight":              `f:1: column B: "price" is unknown`,
		"name,weight":                    "f:1: the column sell_price is missing",
		"name,weight,sell price,Weight ": "f:1: column D: there is already a column weight",
		"PK\x03\x04":                     "f: this is a workbook",
		"":                               "f: it is empty",
	} {
		if err := decodeTable("f", []byte(text), new([]item)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}
