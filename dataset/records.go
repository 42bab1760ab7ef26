package dataset

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dopag/dopag/dataset/internal/cells"
	"github.com/dopag/dopag/dataset/internal/delimited"
)

// A Record is a row of a small table, with its cells as [Clean] leaves them.
type Record struct {
	Line  int // or the row, in a file that has no lines
	Cells []string
}

// ReadRecords reads all of a small table, such as a policy's, as [Load] would find its cells.
func ReadRecords(path string) (names []string, records []Record, err error) {
	ctx := context.Background()
	source, err := openPaths(ctx, []string{path}, Options{})
	if err != nil {
		return nil, nil, err
	}
	defer source.Close()
	var columns []int
	for i, name := range cleanAll(source.Names()) {
		if name == "" && i > 0 {
			return nil, nil, source.named(fmt.Errorf("column %d has no name", i+1))
		}
		if !rowIndexName.MatchString(name) {
			names, columns = append(names, name), append(columns, i)
		}
	}
	if name, twice := firstRepeat(names); twice {
		return nil, nil, source.named(fmt.Errorf("two columns are named %q; rename one", name))
	}
	err = scan(ctx, source, columns, 1, recordsOf, func(more []Record) error {
		records = append(records, more...)
		return nil
	})
	for _, ending := range source.endings() {
		err = cmp.Or(err, checkTotals(ending, nil))
	}
	return names, records, source.named(err)
}

func recordsOf(block cells.Block) ([]Record, error) {
	records := make([]Record, block.Rows)
	for _, column := range block.Columns {
		for row, code := range column.Codes {
			r, text := &records[row], Clean(column.Entries[code].Text)
			r.Line, r.Cells = int(column.Position(row)), append(r.Cells, text)
			if !cells.IsText(text) {
				return nil, fmt.Errorf("%s: %.40q is not UTF-8; save the file as UTF-8", block.Origin.At(int64(r.Line)), text)
			}
		}
	}
	return records, nil
}

// SplitRecords splits delimited text that need have no header and no even width, such as a matrix.
// Like [Load], it passes over titles, blank rows, padding and delimiters at the end of a line.
func SplitRecords(text string, delimiter rune) (records []Record, err error) {
	if err := (Options{Delimiter: delimiter}).Validate(); err != nil {
		return nil, err
	}
	err = delimited.Split(text, byte(delimiter), func(line int, cells []string) { records = append(records, Record{line, cells}) })
	return records, err
}
