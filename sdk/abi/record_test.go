package abi

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"testing"
)

var sampleManifest = Manifest{
	Name: "shop", Version: "1.2.0", Schema: 3, DownTo: 1,
	Subscriptions: []Subscription{{5000, FromClients | FromModules, -7, true}, {ID: EventTick}},
	Attributes:    []Attribute{{"gold", Owner, Lazy}},
	Provides:      []Provision{{RoleRule, "duel", 2000, true}},
}

func TestRecordsHaveTheDocumentedBytes(t *testing.T) {
	got := new(Writer).Begin(OpSet).U64(7).Text("clicks").Text("").Value(IntValue(1)).Begin(OpNewID).Done()
	want := "\x1f\x00\x00\x00\x28\x00" + "\x07\x00\x00\x00\x00\x00\x00\x00" + "\x06\x00\x00\x00clicks" + "\x00\x00\x00\x00" +
		"\x01\x01\x00\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00\x6f\x00"
	if string(got) != want {
		t.Errorf("got % x", got)
	}
}

func TestEveryFieldReadsBackAsWritten(t *testing.T) {
	values := []Value{{}, IntValue(math.MinInt64), FloatValue(-0.5), StringValue("é"), BytesValue([]byte{0, 255})}
	w := new(Writer).Begin(OpResult).U8(1).U16(2).U32(3).U64(4).I32(-5).I64(-6).F64(7.5).Bool(true).Bytes([]byte{8}).Text("nine")
	for _, v := range values {
		w.Value(v)
	}
	r := Records(w.Done())
	r.Next()
	got := []any{r.Op(), r.U8(), r.U16(), r.U32(), r.U64(), r.I32(), r.I64(), r.F64(), r.Bool(), r.Bytes(), r.Text()}
	want := []any{OpResult, uint8(1), uint16(2), uint32(3), uint64(4), int32(-5), int64(-6), 7.5, true, []byte{8}, "nine"}
	for _, v := range values {
		got, want = append(got, r.Value()), append(want, v)
	}
	if !reflect.DeepEqual(got, want) || r.Next() || r.Err() != nil {
		t.Errorf("got %v (%v)", got, r.Err())
	}
}

func TestARecordCanGrow(t *testing.T) {
	r := Records(new(Writer).Begin(OpLog).I32(4).Text("unread").Begin(OpFail).Text("old").Done())
	if !r.Next() || r.I32() != 4 || !r.Next() || r.Text() != "old" {
		t.Fatal("an unread field was not skipped")
	}
	if r.Bool() || r.Text() != "" || r.Value() != (Value{}) || r.Err() != nil {
		t.Errorf("absent fields are not zero (%v)", r.Err())
	}
}

func TestWhatIsCutShortIsAnError(t *testing.T) {
	whole := new(Writer).Begin(OpLog).I32(4).Text("line").Done()
	for n := 1; n < len(whole); n++ {
		if r := Records(whole[:n]); r.Next() || !errors.Is(r.Err(), ErrCut) {
			t.Errorf("%d of %d bytes: %v", n, len(whole), r.Err())
		}
	}
	for name, read := range map[string]func(*Reader){
		"number": func(r *Reader) { r.U64() },
		"text":   func(r *Reader) { r.Text() },
		"list":   func(r *Reader) { r.Count(8) },
	} {
		r := Fields([]byte{255, 255, 255, 255, 1})
		if read(&r); !errors.Is(r.Err(), ErrCut) || r.U8() != 0 {
			t.Errorf("%s: %v", name, r.Err())
		}
	}
}

func readManifest(data []byte) (m Manifest, err error) {
	r := Records(data)
	for r.Next() {
		m.Read(&r)
	}
	return m, r.Err()
}

func manifestBytes(m Manifest) []byte {
	var w Writer
	m.Write(&w)
	return w.Done()
}

func TestAManifestReadsBackAsWritten(t *testing.T) {
	if got, err := readManifest(manifestBytes(sampleManifest)); err != nil || !reflect.DeepEqual(got, sampleManifest) {
		t.Errorf("got %+v (%v)", got, err)
	}
}

// FuzzReader reads each record's fields as script says. Writing them again must
// give the record's bytes, apart from zeros for the fields that were absent.
func FuzzReader(f *testing.F) {
	f.Add(new(Writer).Begin(OpSet).U64(7).Text("clicks").Text("").Value(StringValue("x")).Done(), []byte{3, 4, 4, 5})
	f.Add(manifestBytes(sampleManifest), []byte{4, 4, 2, 1, 0})
	f.Add([]byte{4, 0, 0, 0, 1, 0, 255, 255, 255, 255}, []byte{6})
	f.Add([]byte{255, 255, 255, 255, 1, 0}, []byte{5})
	f.Fuzz(func(t *testing.T, data, script []byte) {
		for r := Records(data); r.Next(); {
			body := r.Rest()
			var w Writer
			for _, field := range script {
				switch field % 7 {
				case 0:
					w.U8(r.U8())
				case 1:
					w.U16(r.U16())
				case 2:
					w.I32(r.I32())
				case 3:
					w.I64(r.I64())
				case 4:
					w.Bytes(r.Bytes())
				case 5:
					w.Value(r.Value())
				case 6:
					n := r.Count(2)
					if w.U32(uint32(n)); 2*n > len(r.Rest()) {
						t.Fatalf("a list of %d in %d bytes", n, len(r.Rest()))
					}
				}
			}
			read := body[:len(body)-len(r.Rest())]
			if padding, ok := bytes.CutPrefix(w.Done(), read); r.Err() == nil && (!ok || len(bytes.Trim(padding, "\x00")) > 0) {
				t.Fatalf("read % x as % x", read, w.Done())
			}
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add(manifestBytes(sampleManifest))
	f.Add(manifestBytes(sampleManifest)[:30])
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := readManifest(data)
		if err != nil {
			return
		}
		if second, err := readManifest(manifestBytes(first)); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v became %+v (%v)", first, second, err)
		}
	})
}
