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
	"github.com/dopag/dopag/pipelines/batch"
	"github.com/dopag/dopag/pipelines/report/words"
	"github.com/dopag/dopag/pipelines/result"
)

func (a *App) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain DIR (NAME | A B)",
		Short: "Show one answer in full, or say why two variables have their edge or have none",
		Long: `With a query's or a policy's name, print all that a finished job holds about that answer:
every number, reason and suggestion, its weights, and the balance of its covariates.

With two variables, print the evidence for that pair: the test that removed their edge
or the rule behind each mark, and what the job's own diagram says of them.

DIR is the job's output folder, or its result.json.`,
		Example: `  dopag explain results offer
  dopag explain results Offer Renewed
  dopag explain results/result.json Region Renewed --json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 2 {
				return Arguments("DIR", "A", "B")(cmd, args)
			}
			return Arguments("DIR", "an answer's name, or two variables")(cmd, args)
		},
		ValidArgsFunction: completeSubject,
		RunE: func(_ *cobra.Command, args []string) error {
			r, err := resultAt(args[0])
			if err != nil {
				return err
			}
			if stale := batch.Staleness(args[0]); stale != "" {
				a.Log.Warn(stale)
			}
			if len(args) == 2 {
				return a.explainAnswer(r, args[0], args[1])
			}
			return a.explainPair(r, args[0], [2]string(args[1:]))
		},
	}
}

func (a *App) explainAnswer(r *result.Result, dir, name string) error {
	if i := slices.IndexFunc(r.Drivers, func(d result.Drivers) bool { return d.Name == name }); i >= 0 && a.JSON {
		return a.PrintJSON(r.Drivers[i])
	} else if i >= 0 {
		return terminal.Drivers(a.Out, r, i, terminal.Options{Colour: a.Colour()})
	}
	names := answerNames(r)
	switch i := slices.Index(names, name); {
	case i < 0 && slices.Contains(r.Graph.Nodes, name):
		return Usagef("missing B; %q is a variable, so name a second one", name)
	case i < 0:
		return Usagef("%s has no answer %q%s", dir, name, suggest.Hint(name, names))
	case a.JSON && i < len(r.Queries):
		return a.PrintJSON(r.Queries[i])
	case a.JSON:
		return a.PrintJSON(r.Policies[i-len(r.Queries)])
	default:
		return terminal.Answer(a.Out, r, i, terminal.Options{Colour: a.Colour()})
	}
}

// answerNames lists the queries and then the policies.
func answerNames(r *result.Result) (names []string) {
	for _, q := range r.Queries {
		names = append(names, q.Name)
	}
	for _, p := range r.Policies {
		names = append(names, p.Name)
	}
	return names
}

func (a *App) explainPair(r *result.Result, dir string, names [2]string) error {
	for _, name := range names {
		if !slices.Contains(r.Graph.Nodes, name) {
			return Usagef("%s has no variable %q%s", dir, name, suggest.Hint(name, r.Graph.Nodes))
		}
	}
	if names[0] == names[1] {
		return Usagef("A and B are both %q; name two variables", names[0])
	}
	pair := words.Pairs(r, names)[0]
	if a.JSON {
		return a.PrintJSON(pair)
	}
	return terminal.Pair(a.Out, pair, terminal.Options{Colour: a.Colour()})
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

func completeSubject(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	r, err := resultAt(args[0])
	if err != nil || len(args) > 2 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if len(args) == 1 {
		return append(answerNames(r), r.Graph.Nodes...), cobra.ShellCompDirectiveNoFileComp
	}
	return r.Graph.Nodes, cobra.ShellCompDirectiveNoFileComp
}
