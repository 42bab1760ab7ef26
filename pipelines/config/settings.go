package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

// Overrides is what comes from outside the job file. A flag beats a variable, which beats the file.
type Overrides struct {
	// Parameters are the values of ${name}.
	Parameters map[string]string
	// Flags are those that [AddFlags] defined. It may be nil.
	Flags *pflag.FlagSet
	// Environment lets DOPAG_* variables count.
	Environment bool
	// OwnData says that the caller brings the table, so the job need not name one.
	OwnData bool
	// Data, if set, is read in place of each job's data.path. It is absolute, or [StandardInput].
	Data string
	// Folder, if set, is where the file's relative paths start, in place of its own folder. It is absolute.
	Folder string

	settings map[string]string // of a [Reference]
}

// setting is a scalar of the job that a flag or a variable can set.
type setting struct{ key, flag, usage string }

var settings = []setting{
	{"data.count", "count", "`COLUMN` that says how many rows each row stands for"},
	{"data.weight", "weight", "`COLUMN` of sampling weights"},
	{"data.unit", "unit", "`COLUMN` whose rows belong together, such as a customer's id"},
	{"data.time", "time", "`COLUMN` of dates or numbers that orders the rows"},
	{"data.lags", "lags", "add `N` earlier values of each variable"},
	{"data.sheet", "sheet", "`NAME` of the sheet in a workbook"},
	{"data.missing", "missing", "`POLICY` for missing values: drop, level or refuse"},
	{"data.delimiter", "delimiter", "`CHARACTER` between the cells of a text file, or tab"},
	{"data.decimal", "decimal", "`CHARACTER` before the decimals of numbers: . or ,"},
	{"data.encoding", "encoding", "`NAME` of a text file's encoding, such as windows-1252 (default utf-8)"},
	{"data.skip_lines", "skip-lines", "skip `N` lines above the header (default: find the header)"},
	{"discovery.test", "test", "`STATISTIC` of the independence tests: chi2 or g2"},
	{"discovery.alpha", "alpha", "`LEVEL` of the independence tests"},
	{"discovery.colliders", "colliders", "`RULE` for colliders: max-p, stored, conservative or majority"},
	{"discovery.max_depth", "max-depth", "condition on at most `N` variables; -1 for no limit"},
	{"discovery.max_path_length", "max-path-length", "follow at most `N` edges for Possible-D-SEP; -1 for no limit"},
	{"discovery.budget", "budget", "end the search after the work of `N` small tests; 0 sets it by the table's size"},
	{"discovery.selection_bias", "selection-bias", "allow for selection bias"},
	{"discovery.refine", "refine", "improve FCI's graph by its likelihood"},
	{"estimator", "estimator", "`ESTIMATOR` of adjustment formulas: auto, plug_in or doubly_robust"},
	{"uncertainty.resamples", "resamples", "draw `N` bootstrap resamples; 0 for no intervals"},
	{"uncertainty.level", "level", "`LEVEL` of the intervals"},
	{"uncertainty.half_samples", "half-samples", "learn the graph again on `N` halves of the rows"},
	{"output.parquet", "parquet", "also write the tables as Parquet"},
	{"output.report", "report", "write report.html"},
	{"seed", "seed", "`SEED` of all randomness"},
}

// variables returns the names that set s, such as DOPAG_DISCOVERY_ALPHA and DOPAG_ALPHA.
func (s setting) variables() []string {
	spell := strings.NewReplacer(".", "_", "-", "_")
	return slices.Compact([]string{"DOPAG_" + strings.ToUpper(spell.Replace(s.key)), "DOPAG_" + strings.ToUpper(spell.Replace(s.flag))})
}

func (s setting) in(job Job) reflect.Value {
	v := reflect.ValueOf(job)
	for name := range strings.SplitSeq(s.key, ".") {
		fields, names := fieldsOf(v.Type())
		v = v.FieldByIndex(fields[slices.Index(names, name)].Index)
	}
	return v
}

// AddFlags defines a flag for each scalar setting whose key starts with one of
// the prefixes, such as "discovery" or "discovery.alpha"; without prefixes, for all.
func AddFlags(flags *pflag.FlagSet, prefixes ...string) {
	for _, s := range settings {
		if len(prefixes) > 0 && !slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s.key, p) }) {
			continue
		}
		switch v := s.in(Default()); {
		case v.Kind() == reflect.Bool:
			flags.Bool(s.flag, v.Bool(), s.usage)
		case v.Kind() == reflect.Pointer:
			flags.Int(s.flag, 0, s.usage)
		case v.CanInt():
			flags.Int64(s.flag, v.Int(), s.usage)
		case v.CanUint():
			flags.Uint64(s.flag, v.Uint(), s.usage)
		case v.CanFloat():
			flags.Float64(s.flag, v.Float(), s.usage)
		default:
			flags.String(s.flag, v.String(), s.usage)
		}
		flags.Lookup(s.flag).Annotations = map[string][]string{settingMark: nil}
	}
}

// settingMark tells the flags of AddFlags from a command's own of the same name.
const settingMark = "setting"

// override is the value of a setting, with the flag or variable that gave it.
type override struct{ key, value, origin string }

// resolve returns the settings that flags and variables give.
// Viper sees only these scalars, because it would lower-case the names in the rest of a job.
func (o Overrides) resolve() (overrides []override, err error) {
	v := viper.New()
	for _, setting := range settings {
		origin := strings.Join(setting.variables(), " or ")
		if value, ok := o.settings[setting.key]; ok {
			v.Set(setting.key, value)
		}
		if o.Environment {
			if err := v.BindEnv(append([]string{setting.key}, setting.variables()...)...); err != nil {
				return nil, err
			}
		}
		if flag := o.flag(setting.flag); flag != nil && flag.Changed {
			if err := v.BindPFlag(setting.key, flag); err != nil {
				return nil, err
			}
			origin = "--" + setting.flag
		}
		if v.IsSet(setting.key) {
			overrides = append(overrides, override{setting.key, v.GetString(setting.key), origin})
		}
	}
	return overrides, nil
}

// layer returns the overrides in the shape of a job file.
func (s *source) layer(o Overrides) (*yaml.Node, error) {
	top := &yaml.Node{Kind: yaml.MappingNode}
	overrides, err := o.resolve()
	for _, setting := range overrides {
		node := scalar(setting.value)
		s.origins[node] = setting.origin
		for _, name := range slices.Backward(strings.Split(setting.key, ".")) {
			node = mapping(name, node)
		}
		top = overlay(top, node, sectionDepth)
	}
	return top, err
}

func (o Overrides) flag(name string) *pflag.Flag {
	if o.Flags == nil || o.Flags.Lookup(name) == nil {
		return nil
	}
	if _, ok := o.Flags.Lookup(name).Annotations[settingMark]; !ok {
		return nil
	}
	return o.Flags.Lookup(name)
}
