package client

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"
)

// askWait bounds a question that a server answers at once unless it hangs.
const askWait = 2 * time.Second

var errHangs = errors.New("it hangs, while another address of the realm answers")

// homes are the realm's addresses, from the one that has answered last.
func (c *Client) homes() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	urls := append([]string{c.options.URL}, c.options.OtherURLs...)
	first := max(slices.Index(urls, c.answering), 0)
	return slices.Concat(urls[first:], urls[:first])
}

// prefer notes that a server has answered.
func (c *Client) prefer(url string) {
	if slices.Contains(c.homes(), url) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.answering = url
	}
}

// watchRequest calls giveUp if the home that has a request hangs while another answers. One that is only slow with the
// request, as when it hashes many passwords, still says at once which logins it takes.
func (c *Client) watchRequest(ctx context.Context, address string, giveUp context.CancelCauseFunc) {
	urls := c.homes()
	if len(urls) == 1 || !slices.Contains(urls, address) {
		return
	}
	for pause(ctx, retryPause); ctx.Err() == nil; pause(ctx, retryPause) {
		var answering []string
		for url := range c.askAll(ctx, urls, http.MethodGet, "login", nil) {
			answering = append(answering, url)
		}
		if len(answering) > 0 && !slices.Contains(answering, address) {
			giveUp(errHangs)
		}
	}
}

// askAll asks the servers at once, and yields those that answer within askWait, the quickest first, with their status.
func (c *Client) askAll(ctx context.Context, urls []string, method, path string, body []byte) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		ctx, cancel := context.WithTimeout(ctx, askWait)
		defer cancel()
		type word struct {
			url    string
			status int
		}
		words := make(chan word, len(urls))
		for _, url := range urls {
			go func() { words <- word{url, c.statusOf(ctx, method, strings.TrimRight(url, "/")+"/"+path, body)} }()
		}
		for range urls {
			if w := <-words; w.status < http.StatusInternalServerError && !yield(w.url, w.status) {
				return
			}
		}
	}
}

func (c *Client) statusOf(ctx context.Context, method, url string, body []byte) int {
	question, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return http.StatusBadGateway
	}
	res, err := c.httpClient().Do(question)
	if err != nil {
		return http.StatusBadGateway
	}
	res.Body.Close()
	return res.StatusCode
}
