package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/pipelines/config"
)

// JobFlags gives cmd --set and a flag for each scalar setting of a job, or for
// those under the given prefixes. The function loads a job file with them layered over it.
func JobFlags(cmd *cobra.Command, prefixes ...string) (load func(path string) (*config.File, error)) {
	set := cmd.Flags().StringArray("set", nil, "give the job's ${NAME} a value, as `NAME=VALUE`; may repeat")
	config.AddFlags(cmd.Flags(), prefixes...)
	return func(path string) (*config.File, error) {
		parameters, err := assignments("--set", *set)
		if err != nil {
			return nil, err
		}
		return config.Load(path, config.Overrides{Parameters: parameters, Flags: cmd.Flags(), Environment: true})
	}
}

// assignments splits each NAME=VALUE at its first =.
func assignments(flag string, words []string) (map[string]string, error) {
	values := map[string]string{}
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if !ok || name == "" {
			return nil, Usagef("%s %s: want NAME=VALUE", flag, word)
		}
		if _, twice := values[name]; twice {
			return nil, Usagef("%s names %s twice; keep one", flag, name)
		}
		values[name] = value
	}
	return values, nil
}

// Arguments accepts exactly the arguments that are named.
func Arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("missing %s", strings.Join(names[len(args):], " and "))
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q; a flag takes one value, so repeat it for more", args[len(names)])
		}
		return nil
	}
}

// Require marks flags of cmd as required.
func Require(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		if err := cmd.MarkFlagRequired(name); err != nil {
			panic(err) // the program, not its user, named a flag that does not exist
		}
	}
}
