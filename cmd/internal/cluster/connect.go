package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/dopag/dopag/pipelines/config"
)

// The defaults of a [Connection].
const (
	DefaultAddress   = "127.0.0.1:7233"
	DefaultNamespace = client.DefaultNamespace
	DefaultTaskQueue = "dopag"
)

// Connection says where Temporal is. As for Temporal's own command, what is left empty comes
// from TEMPORAL_* variables, then from a profile in its config file, and then from the defaults.
type Connection struct {
	Address, Namespace, TaskQueue, APIKey string
	ConfigFile, Profile                   string

	TLS                                   *bool // by default it is on if there is an API key or another TLS setting
	CertPath, KeyPath, CAPath, ServerName string

	Environment envconfig.EnvLookup
}

func (c Connection) options() (client.Options, error) {
	p, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{
		ConfigFilePath: c.ConfigFile, ConfigFileProfile: c.Profile, EnvLookup: c.Environment,
	})
	if err != nil {
		return client.Options{}, err
	}
	p.Address = cmp.Or(c.Address, p.Address, DefaultAddress)
	p.Namespace = cmp.Or(c.Namespace, p.Namespace, DefaultNamespace)
	p.APIKey = cmp.Or(c.APIKey, p.APIKey)
	if c.TLS != nil || cmp.Or(c.CertPath, c.KeyPath, c.CAPath, c.ServerName) != "" {
		p.TLS = cmp.Or(p.TLS, &envconfig.ClientConfigTLS{})
		tls := p.TLS
		tls.Disabled, tls.ServerName = c.TLS != nil && !*c.TLS, cmp.Or(c.ServerName, tls.ServerName)
		if c.CertPath != "" {
			tls.ClientCertPath, tls.ClientCertData = c.CertPath, nil
		}
		if c.KeyPath != "" {
			tls.ClientKeyPath, tls.ClientKeyData = c.KeyPath, nil
		}
		if c.CAPath != "" {
			tls.ServerCACertPath, tls.ServerCACertData = c.CAPath, nil
		}
	}
	return p.ToClientOptions(envconfig.ToClientOptionsRequest{})
}

func (c Connection) queue() string {
	variable, _ := c.Environment.LookupEnv("TEMPORAL_TASK_QUEUE")
	return cmp.Or(c.TaskQueue, variable, DefaultTaskQueue)
}

// Cluster is a task queue on a Temporal server.
type Cluster struct {
	client client.Client
	queue  string
	log    *slog.Logger
}

const dialTimeout = 10 * time.Second

// Dial connects to the server. A fault in the settings is a [*config.Error].
func Dial(ctx context.Context, c Connection, log *slog.Logger) (*Cluster, error) {
	o, err := c.options()
	if err != nil {
		return nil, &config.Error{File: "the connection to Temporal", Message: err.Error()}
	}
	o.Logger = warnings{log}
	limited, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	connected, err := client.DialContext(limited, o)
	if err != nil {
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("cannot reach Temporal at %s; check that it runs, and --address, TLS and the API key: %w", o.HostPort, err)
	}
	return &Cluster{connected, c.queue(), log}, nil
}

// Close disconnects.
func (c *Cluster) Close() { c.client.Close() }

// warnings drops the SDK's account of its routine.
type warnings struct{ *slog.Logger }

func (warnings) Info(string, ...any) {}
