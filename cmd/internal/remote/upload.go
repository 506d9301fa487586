package remote

import (
	"bytes"
	"context"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"

	"github.com/hotbay-engine/hotbay/plugins"
)

// An Upload is a built module, under the name that errors are to give it.
type Upload struct {
	Name   string
	Source plugins.Source
}

// Load sends modules to be loaded as one swap, and decodes the answer into out. otherFiles is
// "keep" or "remove", for the data files that a module has and its upload lacks, or "" to have that refused.
func (c *Client) Load(ctx context.Context, uploads []Upload, query url.Values, out any) error {
	return c.upload(ctx, "/api/modules?"+query.Encode(), uploads, nil, out)
}

// Deploy sends a whole game: its packed design, the modules that the server lacks, and the hashes of the others.
func (c *Client) Deploy(ctx context.Context, design []byte, uploads []Upload, kept []string, query url.Values, out any) error {
	return c.upload(ctx, "/api/deploy?"+query.Encode(), uploads, url.Values{"design": {string(design)}, "keep": kept}, out)
}

func (c *Client) upload(ctx context.Context, path string, uploads []Upload, fields url.Values, out any) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// Writing to a buffer cannot fail.
	add := func(field, name string, data []byte) {
		part, _ := form.CreateFormFile(field, name)
		_, _ = part.Write(data)
	}
	for field, values := range fields {
		for _, v := range values {
			_ = form.WriteField(field, v)
		}
	}
	for _, u := range uploads {
		add("module", u.Name, u.Source.Code)
		for _, name := range slices.Sorted(maps.Keys(u.Source.Files)) {
			add("data/"+name, name, u.Source.Files[name])
		}
	}
	_ = form.Close()
	return c.exchange(ctx, http.MethodPost, path, form.FormDataContentType(), body.Bytes(), out)
}
