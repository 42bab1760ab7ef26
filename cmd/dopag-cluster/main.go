// Dopag-cluster runs dopag's batches across machines, on Temporal.
// Run "dopag-cluster --help" for its commands.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/dopag/dopag/cmd/internal/cli"
	"github.com/dopag/dopag/cmd/internal/cluster"
	"github.com/dopag/dopag/internal/memory"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := execute(memory.Govern(ctx), os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(int(status))
}

// program is what the commands share.
type program struct {
	*cli.App
	connection cluster.Connection
	tls        bool
}

func execute(ctx context.Context, args []string, out, errs io.Writer) cli.Status {
	p := &program{App: cli.NewApp(nil, out, errs)}
	return p.Execute(ctx, p.root(), args)
}

func (p *program) root() *cobra.Command {
	root := p.Root("dopag-cluster", "Run dopag's batches across machines, on Temporal")
	root.Long = `dopag-cluster runs a job file on many machines, and writes the same results as dopag does on one.
All of them must mount the job file, its data and the output folder at the same paths.

A connection flag that is left out comes from its TEMPORAL_* variable, or from Temporal's config file.`
	root.Example = `  dopag-cluster worker --root /mnt/shared           # on each machine
  dopag-cluster run /mnt/shared/nightly.yaml --out /mnt/shared/results`
	c, flags := &p.connection, root.PersistentFlags()
	flags.StringVar(&c.Address, "address", "", "`HOST:PORT` of the Temporal server (default "+cluster.DefaultAddress+")")
	flags.StringVarP(&c.Namespace, "namespace", "n", "", "Temporal `NAMESPACE` (default \""+cluster.DefaultNamespace+"\")")
	flags.StringVarP(&c.TaskQueue, "task-queue", "t", "", "task `QUEUE` that the workers serve (default \""+cluster.DefaultTaskQueue+"\")")
	flags.StringVar(&c.APIKey, "api-key", "", "API `KEY`; TEMPORAL_API_KEY keeps it out of the process list")
	flags.BoolVar(&p.tls, "tls", false, "use TLS (default: if there is an API key or another TLS setting)")
	flags.StringVar(&c.CertPath, "tls-cert-path", "", "`FILE` of the client's certificate")
	flags.StringVar(&c.KeyPath, "tls-key-path", "", "`FILE` of the client's private key")
	flags.StringVar(&c.CAPath, "tls-ca-path", "", "`FILE` of the authority that signed the server's certificate")
	flags.StringVar(&c.ServerName, "tls-server-name", "", "`NAME` to expect in the server's certificate")
	flags.StringVar(&c.ConfigFile, "config-file", "", "Temporal's TOML config `FILE`")
	flags.StringVar(&c.Profile, "profile", "", "`NAME` of the profile in that file")
	root.AddCommand(p.workerCommand(), p.runCommand(), p.scheduleCommand())
	return root
}

// connected calls do with a connection to the server.
func (p *program) connected(cmd *cobra.Command, do func(*cluster.Cluster) error) error {
	c := p.connection
	if c.Environment = envconfig.EnvLookupOS; cmd.Flags().Changed("tls") {
		c.TLS = &p.tls
	}
	dialled, err := cluster.Dial(cmd.Context(), c, p.Log)
	if err != nil {
		return err
	}
	defer dialled.Close()
	return do(dialled)
}

// version identifies the code. A development build adds the hash of its executable,
// which a copy on another machine shares, as it would not the file's time.
func version() (string, error) {
	if cli.Identifies(cli.Version()) {
		return cli.Version(), nil
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(path)
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%s %x", cli.Version(), sum[:8]), err
}
