package bundle

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

func folder(namesAndTexts ...string) fstest.MapFS {
	files := fstest.MapFS{"index.html": {Data: []byte("<title>game</title>")}}
	for i := 0; i < len(namesAndTexts); i += 2 {
		files[namesAndTexts[i]] = &fstest.MapFile{Data: []byte(namesAndTexts[i+1])}
	}
	return files
}

func get(h http.Handler, path string, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	h.ServeHTTP(w, r)
	return w
}

func expect(t *testing.T, w *httptest.ResponseRecorder, status int, parts ...string) {
	t.Helper()
	if w.Code != status {
		t.Fatalf("status %d, want %d: %s", w.Code, status, w.Body)
	}
	for _, part := range parts {
		if !strings.Contains(w.Body.String(), part) {
			t.Errorf("%q is missing from: %s", part, w.Body)
		}
	}
}

func TestAPageIsBundledWithItsImportsAndLibraries(t *testing.T) {
	page := New(Options{
		Files: folder(
			"main.ts", `import {a} from "./ui/a.js"; import {b} from "lib"; import "./ui/a.css"; const n: string = a + b; console.log(n)`,
			"ui/a.ts", `export {a} from "../deep"`, "deep/index.ts", `export const a = String("from a file")`,
			"ui/a.css", `.a { color: red }`, "main.css", `@import "base.css";`, "base.css", `.b { background: url(tile.png) }`,
		),
		Libraries: map[string]fs.FS{"lib": folder("index.ts", `export * from "./b.js"`, "b.ts", `export const b = String("from a library")`)},
	})
	expect(t, get(page, "/"), http.StatusOK, "<title>game</title>")
	expect(t, get(page, "/main.js"), http.StatusOK, "from a file", "from a library")
	expect(t, get(page, "/main.css"), http.StatusOK, ".a {", ".b {", "url(tile.png)")
}

func TestOnlyThePageAndItsPicturesAreServed(t *testing.T) {
	page := New(Options{Files: folder("main.ts", "", "art/a b.png", "picture", "notes.txt", "x", ".git/a.png", "x", "dir.png/a", "x")})
	expect(t, get(page, "/art/a%20b.png"), http.StatusOK, "picture")
	for _, path := range []string{"/main.ts", "/notes.txt", "/.git/a.png", "/dir.png", "/art/", "/../a.png", "/missing.png"} {
		expect(t, get(page, path), http.StatusNotFound)
	}
	w := httptest.NewRecorder()
	page.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/", nil))
	expect(t, w, http.StatusMethodNotAllowed)
}

func TestASourceThatIsTooLargeIsNamed(t *testing.T) {
	for _, name := range []string{"index.html", "a.json"} {
		files := folder("main.ts", `import "./a.json"`, name, strings.Repeat(" ", maxSourceBytes+1))
		expect(t, get(New(Options{Files: files}), "/"), http.StatusInternalServerError, name+" is larger than 16 MiB")
	}
}

func TestASourceIsReadAsUnicodeOrRefusedByName(t *testing.T) {
	wide := folder("main.ts", "\xff\xfef\x00(\x00'\x00\xe9\x00'\x00)\x00")
	expect(t, get(New(Options{Files: wide}), "/main.js"), http.StatusOK, `f("é")`)
	for _, name := range []string{"index.html", "a.json"} {
		files := folder("main.ts", `import "./a.json"`, name, "\n\"caf\xe9\"")
		expect(t, get(New(Options{Files: files}), "/"), http.StatusInternalServerError, name+":2: the text is not UTF-8")
	}
}

func TestAPageMayLoadNothingFromOutside(t *testing.T) {
	for anywhere, connect := range map[bool]string{false: "connect-src 'self';", true: "connect-src 'self' http: https: ws: wss:;"} {
		policy := get(New(Options{Files: folder("main.ts", ""), ConnectAnywhere: anywhere}), "/").Header().Get("Content-Security-Policy")
		for _, rule := range []string{"default-src 'none';", "script-src 'self';", "style-src 'self';", "frame-ancestors 'none';", connect} {
			if !strings.Contains(policy, rule) {
				t.Errorf("%q lacks %q", policy, rule)
			}
		}
	}
}

func TestAnImportCannotLeaveTheFolder(t *testing.T) {
	dir := t.TempDir()
	secret := filepath.Join(dir, "secret.json")
	if err := os.CopyFS(dir, folder("secret.json", `"hidden"`, "web/index.html", "")); err != nil {
		t.Fatal(err)
	}
	for name, why := range map[string]string{"../secret.json": "is outside web", secret: "there is no library", "react": "there is no library"} {
		if err := os.WriteFile(filepath.Join(dir, "web", "main.ts"), []byte("import s from "+strconv.Quote(name)+"; console.log(s)"), 0o600); err != nil {
			t.Fatal(err)
		}
		expect(t, get(New(Options{Name: "web", Files: os.DirFS(filepath.Join(dir, "web"))}), "/main.js"), http.StatusInternalServerError, "web/main.ts:1:", why)
	}
}

func TestALivePageFollowsItsFilesAndOutlastsAMistake(t *testing.T) {
	var log bytes.Buffer
	files := folder("main.ts", `alert("first")`)
	live := New(Options{Name: "web", Files: files, Live: true, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	fixed := New(Options{Files: files})
	expect(t, get(live, "/main.js"), http.StatusOK, "first")
	expect(t, get(fixed, "/main.js"), http.StatusOK, "first")

	files["main.ts"].Data = []byte("\n" + `import "./later.js"`)
	for range 2 {
		expect(t, get(live, "/main.js"), http.StatusOK, "first")
	}
	if strings.Count(log.String(), "web/main.ts:2:8") != 1 {
		t.Errorf("the mistake should be logged once, with its line: %s", &log)
	}

	files["later.ts"] = &fstest.MapFile{Data: []byte(`alert("second")`)}
	expect(t, get(live, "/main.js"), http.StatusOK, "second")
	expect(t, get(fixed, "/main.js"), http.StatusOK, "first")
}

func TestAFileIsCompressedForThoseWhoAskAndSentOnce(t *testing.T) {
	text := strings.Repeat("tree ", 100)
	file := NewFile("text/plain", []byte(text))
	expect(t, get(file, "/"), http.StatusOK, text)
	expect(t, get(file, "/", "Accept-Encoding", "gzip;q=0.0, br"), http.StatusOK, text)
	w := get(file, "/", "Accept-Encoding", "br, gzip;q=0.5")
	z, err := gzip.NewReader(w.Body)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := io.ReadAll(z); string(got) != text || w.Header().Get("Content-Encoding") != "gzip" {
		t.Errorf("got %q as %v", got, w.Header())
	}
	expect(t, get(file, "/", "If-None-Match", w.Header().Get("ETag")), http.StatusNotModified)
}
