package bayesnet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
)

// Sampling describes a sample. Its columns are the variables that are not
// hidden, in node order. Hiding a variable changes no other column.
type Sampling struct {
	Rows   int64
	Hidden pag.Set
	Do     Assignment
}

// blockRows fixes the order in which random numbers are used, so changing it changes every seed's sample.
const blockRows = 1 << 14

// Sample draws independent rows into a table.
func (n *Network) Sample(rng *rand.Rand, s Sampling) (*dataset.Table, error) {
	draws, err := n.newSampler(rng, s)
	if err != nil {
		return nil, err
	}
	columns := n.Columns(s.Hidden)
	for draws.left > 0 {
		for i, codes := range draws.next() {
			columns[i].Codes = append(columns[i].Codes, codes...)
		}
	}
	return dataset.New(columns, nil)
}

// WriteSample writes the rows that [Network.Sample] would draw as a data file,
// a block at a time, so that memory does not grow with their number.
func (n *Network) WriteSample(ctx context.Context, w io.Writer, format dataset.Format, rng *rand.Rand, s Sampling) error {
	draws, err := n.newSampler(rng, s)
	if err != nil {
		return err
	}
	file, err := dataset.NewWriter(w, format, n.Columns(s.Hidden))
	if err != nil {
		return err
	}
	for draws.left > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := file.Write(draws.next()); err != nil {
			return err
		}
	}
	return file.Close()
}

// Columns returns a sample's columns, with names and labels but no rows.
func (n *Network) Columns(hidden pag.Set) []dataset.Column {
	var columns []dataset.Column
	for node := range n.dag.All().Minus(hidden).All() {
		columns = append(columns, dataset.Column{Name: n.dag.Name(node), Labels: slices.Clone(n.Labels(node))})
	}
	return columns
}

// sampler draws a block of rows at a time, a column at a time, parents first.
type sampler struct {
	net        *Network
	rng        *rand.Rand
	left       int64
	shown      []pag.Node
	cumulative [][]float64       // by node, beside its table
	codes      [][]dataset.Level // by node
	tableRows  []int32           // for the column in hand, each row's place in its table
}

func (n *Network) newSampler(rng *rand.Rand, s Sampling) (*sampler, error) {
	if s.Rows < 1 {
		return nil, fmt.Errorf("a sample needs at least 1 row, not %d", s.Rows)
	}
	if err := n.checkNodes(s.Hidden.Nodes()); err != nil {
		return nil, err
	}
	if s.Hidden.Len() == n.Len() {
		return nil, errors.New("every variable is hidden; leave at least one in the sample")
	}
	cut, err := n.intervene(s.Do)
	if err != nil {
		return nil, err
	}
	block := min(s.Rows, blockRows)
	draws := &sampler{net: cut, rng: rng, left: s.Rows, shown: n.dag.All().Minus(s.Hidden).Nodes(), tableRows: make([]int32, block)}
	for _, v := range cut.variables {
		draws.cumulative = append(draws.cumulative, cumulate(v))
		draws.codes = append(draws.codes, make([]dataset.Level, block))
	}
	return draws, nil
}

// cumulate returns each row's running sums. They are exactly 1 from the last
// possible level on, so that rounding never draws a level of probability zero.
func cumulate(v Variable) []float64 {
	sums := slices.Clone(v.Table)
	for row := range slices.Chunk(sums, len(v.Labels)) {
		for i := 1; i < len(row); i++ {
			row[i] += row[i-1]
		}
		total := row[len(row)-1]
		for i := range row {
			row[i] /= total
		}
	}
	return sums
}

// next returns the next block by column. It holds until the following call.
func (s *sampler) next() [][]dataset.Level {
	rows := min(s.left, blockRows)
	s.left -= rows
	for _, node := range s.net.order {
		s.draw(node, s.codes[node][:rows])
	}
	block := make([][]dataset.Level, len(s.shown))
	for i, node := range s.shown {
		block[i] = s.codes[node][:rows]
	}
	return block
}

func (s *sampler) draw(node pag.Node, codes []dataset.Level) {
	v := s.net.variables[node]
	tableRows := s.tableRows[:len(codes)]
	clear(tableRows)
	for _, parent := range v.Parents {
		size := int32(len(s.net.Labels(parent)))
		for i, level := range s.codes[parent][:len(tableRows)] {
			tableRows[i] = tableRows[i]*size + int32(level)
		}
	}
	size, cumulative := len(v.Labels), s.cumulative[node]
	for i, row := range tableRows {
		u, start := s.rng.Float64(), int(row)*size
		// Counting the sums passed has no branch to mispredict, unlike stopping at the first.
		var level dataset.Level
		for _, sum := range cumulative[start : start+size-1] {
			var passed dataset.Level
			if u >= sum {
				passed = 1
			}
			level += passed
		}
		codes[i] = level
	}
}
