package cluster

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
)

type environment map[string]string

func (e environment) Environ() []string { return nil }

func (e environment) LookupEnv(name string) (string, bool) {
	value, ok := e[name]
	return value, ok
}

func TestFlagsBeatVariablesWhichBeatTheProfile(t *testing.T) {
	s := newSite(t, "")
	s.write("temporal.toml", "[profile.night]\naddress = 'file:1'\nnamespace = 'file'\n")
	profile := environment{"TEMPORAL_PROFILE": "night"}
	variables := environment{"TEMPORAL_PROFILE": "night", "TEMPORAL_ADDRESS": "variable:1", "TEMPORAL_TASK_QUEUE": "variable", "TEMPORAL_API_KEY": "k"}
	off := false
	for _, c := range []struct {
		Connection
		want string
		tls  bool
	}{
		{Connection{Environment: environment{}, ConfigFile: s.path("none.toml")}, "127.0.0.1:7233 default dopag", false},
		{Connection{Environment: profile}, "file:1 file dopag", false},
		{Connection{Environment: profile, ServerName: "name"}, "file:1 file dopag", true},
		{Connection{Environment: variables}, "variable:1 file variable", true},
		{Connection{Environment: variables, Address: "flag:1", Namespace: "flag", TaskQueue: "flag", TLS: &off}, "flag:1 flag flag", false},
	} {
		if c.ConfigFile == "" {
			c.ConfigFile = s.path("temporal.toml")
		}
		o, err := c.options()
		s.must(err)
		if got := strings.Join([]string{o.HostPort, o.Namespace, c.queue()}, " "); got != c.want || (o.ConnectionOptions.TLS != nil) != c.tls {
			t.Errorf("got %s with TLS %v, want %s with TLS %v", got, o.ConnectionOptions.TLS != nil, c.want, c.tls)
		}
	}
}

// A doorman is a server that only notes who greets it.
type doorman struct {
	workflowservice.UnimplementedWorkflowServiceServer
	greetings counter
}

func (d *doorman) GetSystemInfo(ctx context.Context, _ *workflowservice.GetSystemInfoRequest) (*workflowservice.GetSystemInfoResponse, error) {
	d.greetings.add(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ""))
	return &workflowservice.GetSystemInfoResponse{}, nil
}

func TestTheAPIKeyTravelsOverTLS(t *testing.T) {
	s, signer := newSite(t, ""), httptest.NewTLSServer(nil)
	signer.Close() // only its certificate is needed
	s.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signer.Certificate().Raw})))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	server, door := grpc.NewServer(grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: signer.TLS.Certificates}))), &doorman{}
	workflowservice.RegisterWorkflowServiceServer(server, door)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	c := Connection{Address: listener.Addr().String(), ConfigFile: s.path("none.toml"), Environment: environment{"TEMPORAL_API_KEY": "sesame"}}
	if _, err := Dial(t.Context(), c, silent); err == nil || strings.Contains(err.Error(), "sesame") || door.greetings.of("Bearer sesame") > 0 {
		t.Fatalf("with a certificate that nobody vouches for, got %v", err)
	}
	c.CAPath = s.path("ca.pem")
	connected, err := Dial(t.Context(), c, silent)
	s.must(err)
	if connected.Close(); door.greetings.of("Bearer sesame") == 0 {
		t.Error("the server got no key")
	}
}
