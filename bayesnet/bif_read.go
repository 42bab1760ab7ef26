package bayesnet

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/source"
	"github.com/dopag/dopag/internal/suggest"
	"github.com/dopag/dopag/pag"
)

// Load reads a BIF file.
func Load(path string) (*Network, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return ReadBIF(file, path)
}

// ReadBIF reads a network in the Bayesian Interchange Format, version 0.15.
// Nodes are numbered as they are declared. Errors start with name and the line.
func ReadBIF(r io.Reader, name string) (*Network, error) {
	text, err := source.Read(r, name)
	if err != nil {
		return nil, err
	}
	file, err := parseBIF(text)
	if err != nil {
		return nil, err
	}
	b := bifBuilder{text: text, nodes: map[string]pag.Node{}, tableLines: make([]int, len(file.variables))}
	for _, v := range file.variables {
		if err := b.declare(v); err != nil {
			return nil, err
		}
	}
	for _, t := range file.tables {
		if err := b.addTable(t); err != nil {
			return nil, err
		}
	}
	if node := slices.Index(b.tableLines, 0); node >= 0 {
		return nil, text.Errorf(file.variables[node].name.Line, "%s has no probability block", b.draft.variables[node].Name)
	}
	network, err := New(b.draft.variables)
	if err != nil {
		return nil, text.Errorf(b.lineOf(err), "%w", err)
	}
	return network, nil
}

type bifBuilder struct {
	text       source.Text
	draft      Network // variables only
	nodes      map[string]pag.Node
	tableLines []int // by node; 0 until its table is read
	cells      int
}

// lineOf blames a cycle on the table that closes it.
func (b *bifBuilder) lineOf(err error) int {
	line := 1
	if cycle, ok := errors.AsType[*pag.IllegalError](err); ok {
		for _, node := range cycle.Nodes {
			line = max(line, b.tableLines[node])
		}
	}
	return line
}

func (b *bifBuilder) declare(v bifVariable) error {
	if _, twice := b.nodes[v.name.Text]; twice {
		return b.text.Errorf(v.name.Line, "%s is declared twice", v.name.Text)
	}
	if err := checkLabels(v.name.Text, v.labels); err != nil {
		return b.text.Errorf(v.name.Line, "%w", err)
	}
	b.nodes[v.name.Text] = pag.Node(b.draft.Len())
	b.draft.variables = append(b.draft.variables, Variable{Name: v.name.Text, Labels: v.labels})
	return nil
}

func (b *bifBuilder) lookup(names []source.Token) ([]pag.Node, error) {
	var nodes []pag.Node
	for _, name := range names {
		node, ok := b.nodes[name.Text]
		if !ok {
			var known []string
			for _, v := range b.draft.variables {
				known = append(known, v.Name)
			}
			return nil, b.text.Errorf(name.Line, "no variable %q is declared%s", name.Text, suggest.Hint(name.Text, known))
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func (b *bifBuilder) addTable(t bifTable) error {
	family, err := b.lookup(append(t.parents, t.child))
	if err != nil {
		return err
	}
	line, child, parents := t.child.Line, family[len(family)-1], family[:len(family)-1]
	v := &b.draft.variables[child]
	if first := b.tableLines[child]; first != 0 {
		return b.text.Errorf(line, "%s already has a probability block, on line %d", v.Name, first)
	}
	if parent, twice := repeated(parents); twice {
		return b.text.Errorf(line, "%s has the parent %s twice", v.Name, b.draft.variables[parent].Name)
	}
	cells := cellCount(b.draft.sizes(family))
	if cells > maxCells-b.cells {
		return b.text.Errorf(line, "with that of %s, the tables pass the limit of %d probabilities", v.Name, maxCells)
	}
	b.cells += cells
	b.tableLines[child], v.Parents, v.Table = line, parents, make([]float64, cells)
	rows := bifRows{b, v, b.draft.sizes(parents), make([]int, cells/len(v.Labels))}
	return rows.fill(t)
}

// bifRows fills one variable's table.
type bifRows struct {
	*bifBuilder
	v     *Variable
	sizes []int // of the parents
	lines []int // by row; 0 until it is given
}

func (r bifRows) fill(t bifTable) error {
	var fallback *bifEntry
	for _, entry := range t.entries {
		var err error
		switch {
		case entry.start.Is("("):
			err = r.addRow(entry)
		case entry.start.Is("table"):
			err = r.addAll(entry)
		case fallback != nil:
			err = r.text.Errorf(entry.start.Line, "%s already has a default row, on line %d", r.v.Name, fallback.start.Line)
		default:
			fallback = &entry
			err = r.check(entry, func() string { return "the default row of " + r.v.Name })
		}
		if err != nil {
			return err
		}
	}
	for row, levels := range Cells(r.sizes) {
		if r.lines[row] != 0 {
			continue
		}
		if fallback == nil {
			return r.text.Errorf(t.child.Line, "%s is missing; add it, or a default row", r.describe(levels))
		}
		copy(r.v.Table[row*len(r.v.Labels):], fallback.values)
	}
	return nil
}

func (r bifRows) addRow(entry bifEntry) error {
	labels := entry.labels.items(len(r.sizes))
	if len(labels) != len(r.sizes) {
		return r.text.Errorf(entry.start.Line, "the row names %d levels, but %s has %d parents", len(labels), r.v.Name, len(r.sizes))
	}
	levels := make([]dataset.Level, len(labels))
	for i, parent := range r.v.Parents {
		var err error
		if levels[i], err = r.draft.variables[parent].level(labels[i]); err != nil {
			return r.text.Errorf(entry.start.Line, "%w", err)
		}
	}
	return r.put(levels, entry)
}

// addAll reads a "table" entry, in which the child changes slowest and the last parent fastest.
func (r bifRows) addAll(entry bifEntry) error {
	if len(entry.values) != len(r.v.Table) {
		return r.text.Errorf(entry.start.Line, "the table of %s has %d probabilities, but needs %d", r.v.Name, len(entry.values), len(r.v.Table))
	}
	values := make([]float64, len(r.v.Labels))
	for row, levels := range Cells(r.sizes) {
		for level := range values {
			values[level] = entry.values[level*len(r.lines)+row]
		}
		if err := r.put(levels, bifEntry{start: entry.start, values: values}); err != nil {
			return err
		}
	}
	return nil
}

func (r bifRows) put(levels []dataset.Level, entry bifEntry) error {
	row := cellIndex(r.sizes, levels)
	if first := r.lines[row]; first != 0 {
		return r.text.Errorf(entry.start.Line, "%s is already given on line %d", r.describe(levels), first)
	}
	if err := r.check(entry, func() string { return r.describe(levels) }); err != nil {
		return err
	}
	r.lines[row] = entry.start.Line
	copy(r.v.Table[row*len(r.v.Labels):], entry.values)
	return nil
}

func (r bifRows) check(entry bifEntry, subject func() string) error {
	if len(entry.values) != len(r.v.Labels) {
		return r.text.Errorf(entry.start.Line, "%s has %d probabilities for %d levels", subject(), len(entry.values), len(r.v.Labels))
	}
	if err := normalise(entry.values); err != nil {
		return r.text.Errorf(entry.start.Line, "%s %w", subject(), err)
	}
	return nil
}

// describe names a row, as in "the row (i0, d1) of Grade".
func (r bifRows) describe(levels []dataset.Level) string {
	if len(levels) == 0 {
		return "the table of " + r.v.Name
	}
	labels := make([]string, len(levels))
	for i, parent := range r.v.Parents {
		labels[i] = r.draft.Labels(parent)[levels[i]]
	}
	return "the row (" + strings.Join(labels, ", ") + ") of " + r.v.Name
}
