package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"
)

// Main runs dopag with the given arguments, which do not include the program's name.
func Main(ctx context.Context, args []string, in io.Reader, out, errs io.Writer) Status {
	a := NewApp(in, out, errs)
	return a.Execute(ctx, a.dopag(), args)
}

func (a *App) dopag() *cobra.Command {
	root := a.Root("dopag", "Causal effects from tables with hidden common causes")
	root.Long = `dopag answers "what happens to Y if we set X, among units with Z?" from a table
of data with hidden common causes, or says that the data cannot tell.

Exit status: 0 every job ran, 1 a job failed, 2 wrong usage or config, 3 a gate failed.`
	root.Example = `  dopag init renewals.csv          # writes renewals.yaml; add your question to it
  dopag run renewals.yaml --out results`
	root.AddCommand(
		a.initCommand(),
		a.validateCommand(),
		a.runCommand(),
		a.applyCommand(),
		a.diffCommand(),
		a.verifyCommand(),
		a.tablesCommand(),
		a.discoverCommand(),
		a.identifyCommand(),
		a.explainCommand(),
		a.citestCommand(),
		a.fitCommand(),
		a.convertCommand(),
		a.inferCommand(),
		a.simulateCommand(),
		a.calibrateCommand(),
	)
	return root
}
