// Package cli is the command line: flags, progress, printing and exit status.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/viper"
	"golang.org/x/term"

	"github.com/dopag/dopag/internal/memory"
	"github.com/dopag/dopag/pipelines/config"
)

// Status is the exit status of the process.
type Status int

// "Not identified" is an answer, so it gives OK.
const (
	OK          Status = 0
	Failed      Status = 1 // a job failed
	Usage       Status = 2 // wrong usage or config
	GateFailed  Status = 3
	Interrupted Status = 130
)

// ExitError is an error with an exit status of its own. Without Err, nothing more is printed.
type ExitError struct {
	Status Status
	Err    error
}

func (e *ExitError) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("exit status %d", e.Status)
	}
	return e.Err.Error()
}

func (e *ExitError) Unwrap() error { return e.Err }

// Usagef returns an error that gives the status [Usage].
func Usagef(format string, args ...any) error {
	return &ExitError{Usage, fmt.Errorf(format, args...)}
}

// statusOf returns the exit status that err calls for.
func statusOf(err error) Status {
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return exit.Status
	}
	switch _, misconfigured := errors.AsType[*config.Error](err); {
	case err == nil:
		return OK
	case misconfigured:
		return Usage
	case errors.Is(err, context.Canceled):
		return Interrupted
	}
	return Failed
}

// App is what all commands share. Its settings hold once a command runs.
type App struct {
	In       io.Reader
	Out, Err io.Writer    // results, and everything else
	Log      *slog.Logger // writes to Err
	JSON     bool         // print results for programs
	Workers  int          // 0 uses every core

	quiet, jsonLogs bool
	logEvery        time.Duration // how often progress is logged, where there is no bar
}

// NewApp returns an App on the given streams.
func NewApp(in io.Reader, out, errs io.Writer) *App {
	return &App{In: in, Out: out, Err: errs}
}

// Root returns a program's top command, with the flags that all commands take.
func (a *App) Root(name, short string) *cobra.Command {
	root := &cobra.Command{
		Use: name, Short: short, Version: Version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.configure(cmd.Root()) },
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&a.JSON, "json", false, "print the result as JSON")
	flags.Int("workers", 0, "use `N` cores, which changes the speed and nothing else (default all)")
	flags.BoolP("quiet", "q", false, "log only warnings and errors")
	flags.String("log-format", "text", "`FORMAT` of the log on standard error: text or json")
	flags.String("log-every", logEvery.String(), "log the progress after each `DURATION`, where no bar is drawn")
	return root
}

func (a *App) configure(root *cobra.Command) error {
	v := viper.New()
	v.SetEnvPrefix("DOPAG")
	v.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	v.AutomaticEnv()
	if err := v.BindPFlags(root.PersistentFlags()); err != nil {
		return err
	}
	var err error
	if a.Workers, err = strconv.Atoi(v.GetString("workers")); err != nil || a.Workers < 0 || a.Workers > maxWorkers {
		return Usagef("--workers or DOPAG_WORKERS: want a number from 1 to %d, or 0 for every core, but this is %q", maxWorkers, v.GetString("workers"))
	}
	format := v.GetString("log-format")
	if format != "text" && format != "json" {
		return Usagef("--log-format or DOPAG_LOG_FORMAT: want text or json, but this is %q", format)
	}
	if a.logEvery, err = time.ParseDuration(v.GetString("log-every")); err != nil || a.logEvery <= 0 {
		return Usagef("--log-every or DOPAG_LOG_EVERY: want a time such as 30s, but this is %q", v.GetString("log-every"))
	}
	a.quiet, a.jsonLogs = v.GetBool("quiet"), format == "json"
	a.Log = a.newLogger()
	return nil
}

const (
	maxWorkers = 4096
	// grace is how long a command has to tidy up after Ctrl-C.
	grace = 700 * time.Millisecond
)

// Execute runs the command that args name, prints its error, and returns the exit status.
func (a *App) Execute(ctx context.Context, root *cobra.Command, args []string) Status {
	root.SetArgs(args)
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	done := make(chan error, 1)
	go func() { done <- execute(ctx, root) }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		// A command that is blocked, as on reading standard input, is left behind.
		select {
		case err = <-done:
		case <-time.After(grace):
			err = ctx.Err()
		}
	}
	if short, ok := errors.AsType[*memory.Error](context.Cause(ctx)); ok && err != nil {
		err = short
	} else if err != nil && ctx.Err() != nil {
		err = &ExitError{Interrupted, errors.New("interrupted")}
	}
	switch exit, _ := errors.AsType[*ExitError](err); {
	case err == nil, exit != nil && exit.Err == nil:
	case a.jsonLogs:
		a.Log.Error(err.Error(), "status", int(statusOf(err)))
	default:
		fmt.Fprintf(a.Err, "%s: %v\n", root.Name(), err)
	}
	return statusOf(err)
}

// execute makes every error that arises before a command starts a usage error.
func execute(ctx context.Context, root *cobra.Command) error {
	started := false
	var watch func(*cobra.Command)
	watch = func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(readAsDecimal)
		cmd.PersistentFlags().VisitAll(readAsDecimal)
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return run(cmd, args)
			}
		}
		for _, sub := range cmd.Commands() {
			watch(sub)
		}
	}
	watch(root)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		return Usagef("%s\nSee `%s --help`.", strings.TrimSpace(err.Error()), cmd.CommandPath())
	}
	return err
}

// PrintJSON writes a result to standard output.
func (a *App) PrintJSON(v any) error {
	encoder := json.NewEncoder(a.Out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// Colour reports whether results may be printed in colour.
func (a *App) Colour() bool { return isTerminal(a.Out) && os.Getenv("NO_COLOR") == "" }

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Version returns the version that the Go tool stamped on the build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
