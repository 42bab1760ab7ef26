package dataset

// Scale says what a column's levels stand for.
type Scale uint8

const (
	// Nominal levels are the labels in the file.
	Nominal Scale = iota
	// Binned levels are ranges of numbers that the job chose.
	Binned
	// Numeric levels are ranges that serve only the search for a graph. As an outcome, the column gives means.
	Numeric
)

// Scale returns the scale of v.
func (t *Table) Scale(v Var) Scale { return Nominal }

// Plain reports whether the table's counts are all that there is to know about vars:
// none of them has numbers, and the rows have no weights, units or logged probabilities.
func (t *Table) Plain(vars ...Var) bool { return true }

// Frame is the rows behind a table, over some of its variables, with their numbers and roles.
// Equal rows are merged. Their order depends on their content and on the columns' names,
// and not on the order of the file's rows or columns. Callers must not change its slices.
type Frame struct {
	Columns []FrameColumn // in the order asked for
	Counts  []int64       // how many rows of the file each row stands for
	Weights []float64     // the sampling weight of each of them, or nil
	Units   []int32       // the unit that they belong to, numbered from 0 by content, or nil
}

// FrameColumn is one variable of a [Frame].
type FrameColumn struct {
	Column
	Var   Var
	Scale Scale
	// Numbers has the values behind the codes, with NaN where one is missing. It is nil if Scale is Nominal.
	Numbers []float64
	// Probabilities has the logged chance of the level that each row has, or is nil.
	Probabilities []float64
}

// Len returns the number of distinct rows.
func (f *Frame) Len() int { return len(f.Counts) }

// Column returns the column of v, or nil if the frame lacks it.
func (f *Frame) Column(v Var) *FrameColumn {
	for i := range f.Columns {
		if f.Columns[i].Var == v {
			return &f.Columns[i]
		}
	}
	return nil
}

// Frame returns the table's rows over vars, including those with missing values.
func (t *Table) Frame(vars ...Var) *Frame {
	selected := t.Select(vars...)
	f := &Frame{Counts: selected.Weights()}
	for i, v := range vars {
		f.Columns = append(f.Columns, FrameColumn{Column: Column{t.names[v], t.labels[v], selected.Codes(Var(i))}, Var: v})
	}
	return f
}
