package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/pag/graphfile"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// adHoc builds the job of a command that takes no job file.
type adHoc struct {
	cmd                             *cobra.Command
	columns, exclude, bins, markers []string
	numeric, nominal                []string
	knowledge                       string
}

// dataFlags gives cmd the flags for reading a data file, and those of the settings under the prefixes.
func dataFlags(cmd *cobra.Command, prefixes ...string) *adHoc {
	h, flags := &adHoc{cmd: cmd}, cmd.Flags()
	flags.StringArrayVar(&h.bins, "bins", nil, "cut a numeric column, as `COLUMN=30,50`, or into quantiles, as COLUMN=q4; may repeat")
	flags.StringArrayVar(&h.markers, "missing-marker", nil, "`TEXT` that means missing, such as NA; may repeat; '' makes every text a label")
	flags.StringArrayVar(&h.numeric, "numeric", nil, "take this `COLUMN` of few numbers as a quantity; may repeat")
	flags.StringArrayVar(&h.nominal, "nominal", nil, "take this `COLUMN` of many whole numbers as categories; may repeat")
	config.AddFlags(flags, append(prefixes, "data.")...)
	return h
}

func (h *adHoc) columnFlags() {
	h.cmd.Flags().StringArrayVar(&h.columns, "column", nil, "use this `COLUMN`; may repeat (default all)")
	h.cmd.Flags().StringArrayVar(&h.exclude, "exclude", nil, "leave this `COLUMN` out; may repeat")
}

func (h *adHoc) knowledgeFlag() {
	h.cmd.Flags().StringVar(&h.knowledge, "knowledge", "", "`FILE` of background knowledge: Tetrad's, or YAML as in a job")
}

func (h *adHoc) job(data string) (config.Job, error) {
	job := config.Default()
	d := &job.Data
	d.Path, d.Columns, d.Exclude, d.MissingMarkers = data, h.columns, h.exclude, h.markers
	d.Numeric, d.Nominal = h.numeric, h.nominal
	bins, err := assignments("--bins", h.bins)
	if err != nil {
		return config.Job{}, err
	}
	d.Bins = map[string]config.Bins{}
	for _, name := range slices.Sorted(maps.Keys(bins)) {
		if d.Bins[name], err = parseBins(bins[name]); err != nil {
			return config.Job{}, Usagef("--bins %s=%s: want cut points such as 30,50, or a number of quantiles such as q4", name, bins[name])
		}
	}
	job, err = config.Complete(job, h.knowledge, config.Overrides{Flags: h.cmd.Flags(), Environment: true})
	return job, asFlag(err)
}

func parseBins(text string) (bins config.Bins, err error) {
	if count, ok := strings.CutPrefix(text, "q"); ok {
		bins.Quantiles, err = strconv.Atoi(count)
		return bins, err
	}
	for word := range strings.SplitSeq(text, ",") {
		cut, err := strconv.ParseFloat(strings.TrimSpace(word), 64)
		if err != nil {
			return bins, err
		}
		bins.Cuts = append(bins.Cuts, cut)
	}
	return bins, nil
}

// asFlag drops the job's key from an error about what the user typed on the command line.
func asFlag(err error) error {
	if fault, ok := errors.AsType[*config.Error](err); ok && fault.File == "" {
		return Usagef("%s", fault.Message)
	}
	return err
}

// Loader returns a loader that can read the program's standard input.
func (a *App) Loader() *plan.Loader { return &plan.Loader{Stdin: a.In, Workers: a.Workers} }

func (a *App) logNotices(notices []result.Reason) {
	for _, n := range notices {
		a.Log.Warn(n.Message)
	}
}

func (a *App) logConflicts(conflicts []result.Reason) {
	const most = 5
	a.logNotices(conflicts[:min(len(conflicts), most)])
	if len(conflicts) > most {
		a.Log.Warn(fmt.Sprintf("the data go against the knowledge in %d more places; see evidence.conflicts in the JSON", len(conflicts)-most))
	}
}

// graphInput is how to read a graph file.
type graphInput struct {
	format, kind string
	drawn        bool // it is a causal diagram
}

func graphFlags(cmd *cobra.Command) *graphInput {
	var g graphInput
	choiceFlag(cmd, &g.format, "from", "`FORMAT` of the graph file, which a matrix needs", graphfile.Formats()...)
	choiceFlag(cmd, &g.kind, "kind", "`KIND` of the graph, if not what its edges suggest", graphfile.PAG, graphfile.MAG, graphfile.DAG)
	return &g
}

func (a *App) readGraph(path string, g *graphInput) (file graphfile.File, err error) {
	read, load := graphfile.Read, graphfile.Load
	if g.drawn {
		read, load = graphfile.ReadDiagram, graphfile.LoadDiagram
	}
	if path == config.StandardInput {
		file, err = read(a.In, "standard input", graphfile.Format(g.format))
	} else {
		file, err = load(path, graphfile.Format(g.format))
	}
	if notice := file.Notice(); notice != "" {
		a.Log.Warn(notice)
	}
	if g.kind != "" {
		file.Kind = graphfile.Kind(g.kind)
	}
	return file, usage(err)
}

func readNetwork(path string) (*bayesnet.Network, error) {
	net, err := bayesnet.Load(path)
	return net, usage(err)
}
