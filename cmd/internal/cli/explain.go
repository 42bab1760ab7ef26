package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/cmd/internal/terminal"
	"github.com/dopag/dopag/internal/suggest"
	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

func (a *App) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain DIR A B",
		Short: "Say why two variables have their edge, or have none",
		Long: `Print the evidence that a finished job holds for one pair of variables: the test that
removed their edge or the rule behind each mark, and how stable the outcome was.
DIR is the job's output folder, or its result.json.`,
		Example: `  dopag explain results Offer Renewed
  dopag explain results/result.json Region Renewed --json`,
		Args:              Arguments("DIR", "A", "B"),
		ValidArgsFunction: completeVariable,
		RunE: func(_ *cobra.Command, args []string) error {
			r, err := resultAt(args[0])
			if err != nil {
				return err
			}
			for _, name := range args[1:] {
				if !slices.Contains(r.Graph.Nodes, name) {
					return Usagef("%s has no variable %q%s", args[0], name, suggest.Hint(name, r.Graph.Nodes))
				}
			}
			if args[1] == args[2] {
				return Usagef("A and B are both %q; name two variables", args[1])
			}
			pair := words.Pairs(r, [2]string(args[1:]))[0]
			if a.JSON {
				return a.PrintJSON(pair)
			}
			return terminal.Pair(a.Out, pair, terminal.Options{Colour: a.Colour()})
		},
	}
}

func resultAt(path string) (*result.Result, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "result.json")
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Usagef("there is no %s; name the folder that `dopag run` wrote, or for a batch one job's folder within it", path)
	} else if err != nil {
		return nil, usage(err)
	}
	r, err := result.Decode(data)
	if err != nil {
		return nil, Usagef("%s: %w", path, err)
	}
	return r, nil
}

func completeVariable(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	r, err := resultAt(args[0])
	if err != nil || len(args) > 2 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return r.Graph.Nodes, cobra.ShellCompDirectiveNoFileComp
}
