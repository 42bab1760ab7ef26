//go:build temporal

package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"

	"github.com/dopag/dopag/cmd/internal/cli"
)

// program is dopag-cluster, built for these tests.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "dopag-cluster")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "dopag-cluster")
	if out, err := exec.Command("go", "build", "-o", program, "../../dopag-cluster").CombinedOutput(); err != nil {
		panic(string(out))
	}
	m.Run()
}

// A process ends with its test, and shows its log if that failed.
type process struct {
	*exec.Cmd
	out, log string // files
	wait     func() error
}

func (s *site) spawn(variables []string, name string, args ...string) *process {
	s.Helper()
	dir := s.TempDir()
	p := &process{Cmd: exec.CommandContext(s.Context(), name, args...), out: filepath.Join(dir, "out"), log: filepath.Join(dir, "log")}
	// The user's own Temporal settings must not reach the tests.
	p.Dir, p.Env = s.dir, append([]string{"HOME=" + dir, "TEMPORAL_VERSION_CHECK_DISABLED=1"}, variables...)
	out, outErr := os.Create(p.out)
	log, logErr := os.Create(p.log)
	p.Stdout, p.Stderr, p.wait = out, log, sync.OnceValue(p.Wait)
	s.must(errors.Join(outErr, logErr, p.Start(), out.Close(), log.Close()))
	s.Cleanup(func() {
		if _ = p.wait(); s.Failed() {
			text := p.logged()
			s.Logf("%v:\n%s", p.Args, text[max(0, len(text)-3000):])
		}
	})
	return p
}

func (p *process) logged() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// result waits for the process, and returns its standard output and its status.
func (p *process) result() (string, cli.Status) {
	_ = p.wait()
	text, _ := os.ReadFile(p.out)
	return string(text), cli.Status(p.ProcessState.ExitCode())
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.wait()
}

// A rig is a site with a Temporal server of its own, on loopback.
type rig struct {
	*site
	*Cluster
	address  string
	database []string // flags
	server   *process
}

func newRig(t testing.TB, job string, durable bool) *rig {
	r := &rig{site: newSite(t, job)}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.address = listener.Addr().String()
	r.must(listener.Close())
	if durable {
		r.database = []string{"--db-filename", filepath.Join(t.TempDir(), "temporal.db")}
	}
	r.serve()
	return r
}

func (r *rig) serve() {
	host, port, _ := net.SplitHostPort(r.address)
	r.server = r.spawn(nil, "temporal", append([]string{"server", "start-dev", "--headless", "--ip", host, "--port", port, "--namespace", "night"}, r.database...)...)
	r.until("the server is up", func() bool {
		c, err := Dial(r.Context(), Connection{Address: r.address, Namespace: "night", TaskQueue: "queue", ConfigFile: r.path("none"), Environment: environment{}}, silent)
		if err != nil {
			return false
		}
		r.Cluster = c
		r.Cleanup(c.Close)
		_, err = c.Schedules(r.Context())
		return err == nil
	})
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain until %s", what)
		}
	}
}

// command starts dopag-cluster on one core.
func (r *rig) command(args ...string) *process {
	variables := []string{"TEMPORAL_NAMESPACE=night", "TEMPORAL_TASK_QUEUE=queue", "GOMAXPROCS=1"}
	return r.spawn(variables, program, append(args, "--address", r.address)...)
}

func (r *rig) hire() *process {
	p := r.command("worker")
	r.until("the worker has started", func() bool { return strings.Contains(p.logged(), "worker started") })
	return p
}

// expect requires a process to end with a status, and returns its standard output.
func (r *rig) expect(p *process, want cli.Status) string {
	r.Helper()
	out, status := p.result()
	if status != want {
		r.Fatalf("%v ended with status %d, want %d", p.Args, status, want)
	}
	return out
}

// dopag runs the local program.
func (r *rig) dopag(args ...string) (out, log string, status cli.Status) {
	var stdout, stderr bytes.Buffer
	status = cli.Main(context.Background(), append([]string{"run", r.path("job.yaml")}, args...), nil, &stdout, &stderr)
	return stdout.String(), stderr.String(), status
}

// histories returns the events of a workflow, and then those of each descendant.
func (r *rig) histories(id string) [][]*history.HistoryEvent {
	all := make([][]*history.HistoryEvent, 1)
	for events := r.client.GetWorkflowHistory(r.Context(), id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		r.must(err)
		all[0] = append(all[0], event)
		if child := event.GetChildWorkflowExecutionStartedEventAttributes(); child != nil {
			all = append(all, r.histories(child.GetWorkflowExecution().GetWorkflowId())...)
		}
	}
	return all
}

// retries counts the activities of the run on out that took more than one attempt.
func (r *rig) retries() (n int) {
	for _, events := range r.histories(workflowID(r.path("out"))) {
		for _, event := range events {
			if event.GetActivityTaskStartedEventAttributes().GetAttempt() > 1 {
				n++
			}
		}
	}
	return n
}

// working reports whether the workspace under out has a file that matches.
func (r *rig) working(dir, pattern string) bool {
	paths, _ := filepath.Glob(fmt.Sprintf("%s/*/%s/%s", workspaces(r.path("out")), dir, pattern))
	return len(paths) > 0
}
