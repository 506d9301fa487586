package remote

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

// Download copies a file that the server gives to w.
func (c *Client) Download(ctx context.Context, path string, w io.Writer) error {
	answer, err := c.send(ctx, http.MethodGet, path, "", nil)
	if err != nil {
		return err
	}
	defer answer.Close()
	if _, err := io.Copy(w, answer); err != nil {
		return fmt.Errorf("the copy from %s failed: %w", c.url, err)
	}
	return nil
}
