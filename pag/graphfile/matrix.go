package graphfile

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/pag"
)

// coding is how a program puts marks in a matrix.
type coding struct {
	format    Format
	codes     [4]int // by mark
	markAtRow bool   // entry [i,j] is the mark at i, not at j
	legend    string
}

var (
	pcalg = coding{
		Pcalg, [4]int{pag.Circle: 1, pag.Arrow: 2, pag.Tail: 3}, false,
		"0 (none), 1 (circle), 2 (arrowhead) or 3 (tail); only causal-learn has -1",
	}
	causalLearn = coding{
		CausalLearn, [4]int{pag.Circle: 2, pag.Arrow: 1, pag.Tail: -1}, true,
		"0 (none), -1 (tail), 1 (arrowhead) or 2 (circle); stars and double edges are not read, and 3 is a tail only in pcalg",
	}
)

func (d *draft) readMatrix(c coding) error {
	rows, err := readGrid(d.text)
	if err != nil {
		return err
	}
	if rows, err = d.takeNames(rows); err != nil {
		return err
	}
	marks := make([][]pag.Mark, len(rows))
	for i, row := range rows {
		for j, cell := range row.cells {
			value, err := strconv.ParseFloat(cell, 64)
			mark := slices.IndexFunc(c.codes[:], func(code int) bool { return float64(code) == value })
			if err != nil || mark < 0 {
				return d.text.Errorf(row.line, "the entry for %s is %.40q, but the codes of %s are %s", d.names[j], cell, c.format, c.legend)
			}
			marks[i] = append(marks[i], pag.Mark(mark))
		}
		for j := range i + 1 {
			left, right := marks[j][i], marks[i][j]
			if c.markAtRow {
				left, right = right, left
			}
			if (left == pag.None) != (right == pag.None) {
				return d.text.Errorf(row.line, "the edge between %s and %s has a mark at one end only; an adjacency matrix of 0 and 1, such as amat.cpdag, is not read", d.names[j], d.names[i])
			}
			if left != pag.None {
				d.add(row.line, pag.Node(i), pag.MarksOf(left, right), pag.Node(j))
			}
		}
	}
	return nil
}

// takeNames declares the nodes, and returns the square of entries without its header and row names.
func (d *draft) takeNames(rows []gridRow) ([]gridRow, error) {
	header, last := rows[0], rows[len(rows)-1]
	if d.Unnamed = !isHeader(header, len(rows)-1); d.Unnamed {
		header.cells = nil
		for i := range rows {
			header.cells = append(header.cells, fmt.Sprint("X", i+1))
		}
	} else {
		rows = rows[1:]
	}
	width := len(last.cells)
	for _, row := range rows {
		if len(row.cells) != width {
			return nil, d.text.Errorf(row.line, "the row has %d fields, but line %d has %d", len(row.cells), last.line, width)
		}
	}
	hasRowNames := !d.Unnamed && width == len(rows)+1
	if hasRowNames && len(header.cells) == width {
		header.cells = header.cells[1:]
	}
	switch {
	case !hasRowNames && (width != len(rows) || header.cells[0] == ""):
		return nil, d.text.Errorf(last.line, "expected a square matrix, with or without names, but found %d rows of %d fields; delete any notes or totals", len(rows), width)
	case len(header.cells) != len(rows):
		return nil, d.text.Errorf(header.line, "the header has %d names for %d rows; put quotes around a name with spaces", len(header.cells), len(rows))
	}
	for _, name := range header.cells {
		if _, err := d.declare(header.line, name); err != nil {
			return nil, err
		}
	}
	if hasRowNames {
		return rows, d.dropRowNames(rows)
	}
	return rows, nil
}

// isHeader tells names from entries by the first cell: that of a bare matrix is on the diagonal, and so 0.
func isHeader(first gridRow, rowsBelow int) bool {
	corner, err := strconv.ParseFloat(first.cells[0], 64)
	return first.comment || err != nil || corner != 0 || len(first.cells) == rowsBelow && countsFrom(0, first.cells)
}

func (d *draft) dropRowNames(rows []gridRow) error {
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i], rows[i].cells = row.cells[0], row.cells[1:]
	}
	// R numbers unnamed rows from 1, and pandas from 0.
	if countsFrom(0, names) || countsFrom(1, names) {
		return nil
	}
	for i, name := range names {
		if name != d.names[i] {
			return d.text.Errorf(rows[i].line, "the row is named %.40q, but column %d is %.40q; the matrix must be square, with its rows in the order of its columns", name, i+1, d.names[i])
		}
	}
	return nil
}

func countsFrom(first int, names []string) bool {
	for i, name := range names {
		if name != strconv.Itoa(first+i) {
			return false
		}
	}
	return true
}

// row returns a node's entries.
func (c coding) row(g *pag.Graph, a pag.Node) []string {
	entries := make([]string, g.Len())
	for b := range g.Nodes() {
		mark := g.Mark(a, b)
		if c.markAtRow {
			mark = g.Mark(b, a)
		}
		entries[b] = strconv.Itoa(c.codes[mark])
	}
	return entries
}

func (c coding) check(f File) error {
	if err := f.checkAllObserved("a matrix"); err != nil {
		return fmt.Errorf("%w; write the graph's PAG, or another format", err)
	}
	return checkOneLine(f.Graph, c.format)
}

// writePcalg writes what R's write.csv does.
func writePcalg(out *bytes.Buffer, f File) error {
	var names []string
	for _, name := range f.Graph.Names() {
		names = append(names, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`)
	}
	fmt.Fprintf(out, "\"\",%s\n", strings.Join(names, ","))
	for n := range f.Graph.Nodes() {
		fmt.Fprintf(out, "%s,%s\n", names[n], strings.Join(pcalg.row(f.Graph, n), ","))
	}
	return pcalg.check(f)
}

// writeCausalLearn puts the names in a comment, which numpy.loadtxt skips.
func writeCausalLearn(out *bytes.Buffer, f File) error {
	if !f.Unnamed {
		fmt.Fprintf(out, "# %s\n", strings.Join(quotedNames(f.Graph), " "))
	}
	for n := range f.Graph.Nodes() {
		fmt.Fprintln(out, strings.Join(causalLearn.row(f.Graph, n), " "))
	}
	return causalLearn.check(f)
}
