package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
)

// The notices about a graph's file.
const (
	AdjustedNodes dataset.NoticeCode = "adjusted_nodes"
	HiddenNodes   dataset.NoticeCode = "hidden_nodes"
)

// settle hides the nodes that have no column, in the formats in which DoWhy does so, and returns the notices about the file.
func (g *given) settle(ctx context.Context, job config.Job) (notices []dataset.Notice, err error) {
	if g == nil {
		return nil, nil
	}
	file := g.file
	if notice := file.Notice(); notice != "" {
		notices = append(notices, dataset.Notice{Code: AdjustedNodes, Columns: file.Adjusted.Names(file.Graph.Names()), Message: notice})
	}
	if !file.AbsentIsHidden || job.Data.Path == config.StandardInput {
		return notices, nil
	}
	stream, err := dataset.OpenStream(ctx, job.Data.Sources(), job.DataOptions())
	if err != nil {
		return nil, locate(job, err)
	}
	defer stream.Close()
	var absent pag.Set
	columns := stream.Names()
	for n := range file.Graph.All().Minus(file.Hidden).All() {
		if name, _ := dataset.SplitLag(dataset.Clean(file.Graph.Name(n))); !slices.Contains(columns, name) && job.Data.OneHot[name] == nil {
			absent = absent.With(n)
		}
	}
	if absent.Empty() {
		return notices, nil
	}
	file.Hidden = file.Hidden.Union(absent)
	settled, err := fromFile(job, file)
	if err != nil {
		return nil, err
	}
	*g = *settled
	return append(notices, dataset.Notice{Code: HiddenNodes, Columns: absent.Names(file.Graph.Names()),
		Message: fmt.Sprintf("taken as hidden, since the data have no such columns: %s; check their spelling", absent.InWords(file.Graph.Names()))}), nil
}
