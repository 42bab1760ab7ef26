package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
)

func (a *App) newLogger() *slog.Logger {
	level := slog.LevelInfo
	if a.quiet {
		level = slog.LevelWarn
	}
	if a.jsonLogs {
		return slog.New(slog.NewJSONHandler(a.Err, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(&plainHandler{w: a.Err, mu: new(sync.Mutex), level: level, overBar: isTerminal(a.Err)})
}

// plainHandler writes log lines for people: the message, then its details in brackets.
type plainHandler struct {
	w       io.Writer
	mu      *sync.Mutex
	level   slog.Level
	overBar bool // a progress bar may be on the line
	attrs   []slog.Attr
}

func (h *plainHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h *plainHandler) WithGroup(string) slog.Handler { return h }

func (h *plainHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	with := *h
	with.attrs = slices.Concat(h.attrs, attrs)
	return &with
}

func (h *plainHandler) Handle(_ context.Context, r slog.Record) error {
	line := r.Message
	switch {
	case r.Level >= slog.LevelError:
		line = "error: " + line
	case r.Level >= slog.LevelWarn:
		line = "warning: " + line
	}
	var details []string
	for _, attr := range slices.AppendSeq(slices.Clone(h.attrs), r.Attrs) {
		details = append(details, attr.Key+" "+attr.Value.String())
	}
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	if h.overBar {
		line = "\r\x1b[K" + line
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := fmt.Fprintln(h.w, line)
	return err
}
