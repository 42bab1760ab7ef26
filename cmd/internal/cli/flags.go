package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dopag/dopag/internal/storage"
	"github.com/dopag/dopag/pipelines/config"
)

// jobFlags gives cmd --set and a flag for each scalar setting of a job, or for
// those under the given prefixes. The function loads a job file with them layered over it.
func jobFlags(cmd *cobra.Command, o config.Overrides, prefixes ...string) (load func(path string) (*config.File, error)) {
	set := cmd.Flags().StringArray("set", nil, "give the job's ${NAME} a value, as `NAME=VALUE`; may repeat")
	config.AddFlags(cmd.Flags(), prefixes...)
	if !o.OwnData {
		cmd.Flags().Func("data", "read this `PATH`, or - for standard input, in place of the job's data.path", absolute(&o.Data))
	}
	cmd.Flags().Func("relative-to", "start the job's relative paths in this `FOLDER` (default the job file's)", absolute(&o.Folder))
	return func(path string) (*config.File, error) {
		parameters, err := assignments("--set", *set)
		if err != nil {
			return nil, err
		}
		o.Parameters, o.Flags, o.Environment = parameters, cmd.Flags(), true
		return config.Load(path, o)
	}
}

// absolute returns the setter of a flag that names a path.
func absolute(path *string) func(string) error {
	return func(typed string) (err error) {
		if *path = typed; typed != "" && typed != config.StandardInput && storage.Check(typed) == nil {
			*path, err = storage.Abs(typed)
		}
		return err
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

// require marks flags of cmd as required.
func require(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		if err := cmd.MarkFlagRequired(name); err != nil {
			panic(err) // the program, not its user, named a flag that does not exist
		}
	}
}

// choiceFlag defines a flag that takes one of a few words, and completes them in the shell.
func choiceFlag[T ~string](cmd *cobra.Command, value *string, name, usage string, choices ...T) {
	c := choice{value: value}
	for _, word := range choices {
		c.words = append(c.words, string(word))
	}
	cmd.Flags().Var(c, name, usage+": "+strings.Join(c.words, ", "))
	if err := cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err) // the program defined the flag twice
	}
}

type choice struct {
	value *string
	words []string
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return "string" }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose from %s", strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

var (
	integerType  = regexp.MustCompile(`^u?int\d*$`)
	leadingZeros = regexp.MustCompile(`^([-+]?)[0_]+(\d)`)
)

// readAsDecimal makes an integer flag take 010 for ten, as a job file does, where pflag takes it for octal.
func readAsDecimal(flag *pflag.Flag) {
	if integerType.MatchString(flag.Value.Type()) {
		flag.Value = decimal{flag.Value}
	}
}

type decimal struct{ pflag.Value }

func (d decimal) Set(text string) error {
	return d.Value.Set(leadingZeros.ReplaceAllString(text, "$1$2"))
}

// usage gives an error, if there is one, the status [Usage].
func usage(err error) error {
	if err == nil {
		return nil
	}
	return &ExitError{Usage, err}
}

// flagError is usage for an error about the value of a flag.
func flagError(flag string, err error) error {
	if err == nil {
		return nil
	}
	return Usagef("--%s: %w", flag, err)
}
