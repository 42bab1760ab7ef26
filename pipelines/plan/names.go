package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/suggest"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

// place words an error about one spot in the job, or in a file that it names.
type place func(format string, args ...any) error

func (b *binder) at(key config.Key) place {
	return func(format string, args ...any) error { return b.job.Errorf(key, format, args...) }
}

func atLine(file string, line int) place {
	return func(format string, args ...any) error {
		return &config.Error{File: file, Line: line, Message: fmt.Sprintf(format, args...)}
	}
}

func lookup(t *dataset.Table, name string) (dataset.Var, bool) {
	if v, ok := t.Var(name); ok {
		return v, true
	}
	return t.Var(dataset.Clean(name))
}

func (b *binder) node(at place, name string) (pag.Node, error) {
	if v, ok := lookup(b.table, name); ok {
		return pag.Node(v), nil
	}
	for _, n := range b.notices {
		if n.Code == result.Code(dataset.RowID) && n.Variables[0] == name {
			return 0, at("%s", n.Message)
		}
	}
	data, hint := b.job.Data, suggest.Hint(name, b.table.Names())
	switch role := b.job.DataOptions().Role(name); {
	case role != "":
		return 0, at("%q is named by %s, so it is no variable", name, role)
	case slices.Contains(data.Exclude, name):
		return 0, at("%q is left out by data.exclude; remove it there or here", name)
	case len(data.Columns) > 0:
		return 0, at("%q is not among data.columns%s", name, hint)
	case b.job.Graph.Path != "" || b.job.Knowledge.Diagram.Given():
		_, kind := graphKey(b.job)
		return 0, at("%q is not a node of the %s%s", name, kind, hint)
	}
	return 0, at("there is no column %q%s", name, hint)
}

func (b *binder) nodes(key config.Key, names []string) (pag.Set, error) {
	var set pag.Set
	for i, name := range names {
		n, err := b.node(b.at(key.Item(i)), name)
		if err != nil {
			return pag.Set{}, err
		}
		if set.Has(n) {
			return pag.Set{}, b.job.Errorf(key.Item(i), "%q is listed twice; keep one", name)
		}
		set = set.With(n)
	}
	return set, nil
}

func (b *binder) name(n pag.Node) string { return b.table.Name(dataset.Var(n)) }

func (b *binder) labels(n pag.Node) []string { return b.table.Labels(dataset.Var(n)) }

func (b *binder) level(at place, n pag.Node, label string) (dataset.Level, error) {
	for _, spelling := range []string{label, dataset.Clean(label)} {
		if i := slices.Index(b.labels(n), spelling); i >= 0 {
			return dataset.Level(i), nil
		}
	}
	if i := slices.IndexFunc(b.labels(n), func(other string) bool { return dataset.SameValue(label, other) }); i >= 0 {
		return dataset.Level(i), nil
	}
	return 0, at("%s has no level %q (data.levels can declare one that the data lack)%s", b.name(n), label, suggest.Hint(label, b.labels(n)))
}

// list writes the names of a few nodes for a message.
func (b *binder) list(nodes pag.Set) string {
	const most = 8
	names := nodes.Names(b.table.Names())
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (b *binder) all() pag.Set {
	nodes := make([]pag.Node, b.table.Width())
	for i := range nodes {
		nodes[i] = pag.Node(i)
	}
	return pag.SetOf(nodes...)
}
