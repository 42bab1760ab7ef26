//go:build browser

package report

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"
)

// TestInChromium has testdata/inspect.html measure each page at desktop and phone widths.
// It runs chromium from the PATH, or the program in $CHROMIUM.
func TestInChromium(t *testing.T) {
	mux := http.NewServeMux()
	for name, page := range map[string]string{
		"sample": written(t, Page{Result: sample(t)}), "odd": written(t, odd(t)),
		"adjusted": written(t, Page{Result: adjusted(t)}),
		"wide":     written(t, Page{Result: wide(t, 200)}), "index": writtenIndex(t, batch()),
	} {
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })
	}
	mux.Handle("/inspect.html", http.FileServer(http.Dir("testdata")))
	server := httptest.NewServer(mux)
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, cmp.Or(os.Getenv("CHROMIUM"), "chromium"), append(args, server.URL+"/inspect.html")...).Output()
	if err != nil {
		t.Fatal(err)
	}
	findings := parse(t, string(dom))
	for _, fault := range find(findings, ".fault") {
		t.Error(textOf(fault))
	}
	if done := len(find(findings, ".done")); done != 10 {
		t.Errorf("%d of 10 views were inspected", done)
	}
}
