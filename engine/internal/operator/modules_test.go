package operator

import (
	"bytes"
	"maps"
	"mime/multipart"
	"slices"
	"testing"
)

func TestAnUploadLeavesOutScratchFilesAndKeepsTheCaseOfTheRest(t *testing.T) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, part := range []string{
		"module", "data/Zones/7.LUA", "data/town.txt", "data/._town.txt", "data/~$town.txt", "data/town.txt:Zone.Identifier",
		"data/Zones/THUMBS.DB", "data/__MACOSX/town.txt",
	} {
		if err := form.WriteField(part, "content"); err != nil {
			t.Fatal(err)
		}
	}
	if err := form.Close(); err != nil {
		t.Fatal(err)
	}
	u, err := readUpload(multipart.NewReader(&body, form.Boundary()))
	if err != nil {
		t.Fatal(err)
	}
	if got := slices.Sorted(maps.Keys(u.sources[0].Files)); !slices.Equal(got, []string{"Zones/7.LUA", "town.txt"}) {
		t.Errorf("the module's files are %q", got)
	}
}
