package bundle

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func FuzzGzipIsSentOnlyToWhoeverOffersIt(f *testing.F) {
	f.Add("br;q=1.0, deflate", uint16(0), true)
	f.Add("x-gzip", uint16(500), false)
	f.Fuzz(func(t *testing.T, others string, weight uint16, spaced bool) {
		takes := func(header string) bool {
			return takesGzip(&http.Request{Header: http.Header{"Accept-Encoding": {header}}})
		}
		if strings.Contains(strings.ToLower(others), "gzip") {
			takes(others)
			return
		}
		weight %= 1001
		offer := fmt.Sprintf("%s,gzip;q=%.3f", others, float64(weight)/1000)
		if spaced {
			offer = fmt.Sprintf("%s, gzip; q=%v", others, float64(weight)/1000)
		}
		if takes(others) || takes(offer) != (weight > 0) {
			t.Errorf("%q is misread", offer)
		}
	})
}
