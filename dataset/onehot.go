package dataset

import (
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// noneLabel is the level of a one-hot variable in the rows where none of its columns is set.
const noneLabel = "(none)"

// A oneHot is a variable that the file spreads over one column for each level.
type oneHot struct {
	name       string
	indicators []*intake
}

// indicatorValues are the spellings of a yes and a no, in lower case.
var indicatorValues = map[string]bool{"1": true, "1.0": true, "true": true, "0": false, "0.0": false, "false": false}

// levelOf returns the name of an indicator less that of the variable, as mail for Arm_mail.
func (h oneHot) levelOf(indicator string) string {
	rest, prefixed := strings.CutPrefix(indicator, h.name)
	if rest = strings.TrimLeft(rest, oneHotSeparators); !prefixed || rest == "" {
		return indicator
	}
	return rest
}

const oneHotSeparators = "_.=: "

// join returns the variable's column in a block. It is missing where no indicator is set and some is missing.
func (h oneHot) join(block cells.Block) (cells.Column, error) {
	labels := make([]string, len(h.indicators), len(h.indicators)+2)
	none, missing := uint16(len(labels)), uint16(len(labels)+1)
	codes := slices.Repeat([]uint16{none}, block.Rows)
	for i, in := range h.indicators {
		column := block.Columns[in.at]
		labels[i] = h.levelOf(in.name)
		states := make([]uint16, len(column.Entries))
		for code, entry := range column.Entries {
			label := in.label(entry.Text)
			switch set, ok := indicatorValues[strings.ToLower(label)]; {
			case set:
				states[code] = uint16(i)
			case ok:
				states[code] = none
			case label == "" || slices.Contains(usualMarkers, label):
				states[code] = missing
			default:
				return column, in.errorf("%v is neither 0 nor 1, as data.one_hot needs", &sighting{text: label, origin: block.Origin, position: entry.First})
			}
		}
		for row, code := range column.Codes {
			switch state := states[code]; {
			case state < none && codes[row] < none:
				return column, in.errorf("%s: %s is set as well, so they are not one variable; take them out of data.one_hot",
					block.Origin.At(column.Position(row)), h.indicators[codes[row]].name)
			case state != none && codes[row] >= none:
				codes[row] = state
			}
		}
	}
	joined, first := cells.Column{Codes: codes}, block.Columns[h.indicators[0].at]
	labels = append(labels, noneLabel, "")
	known := make([]uint16, len(labels)) // the entry plus one
	for row, level := range codes {
		if known[level] == 0 {
			joined.Entries = append(joined.Entries, cells.Entry{Text: labels[level], First: first.Position(row)})
			known[level] = uint16(len(joined.Entries))
		}
		codes[row] = known[level] - 1
	}
	return joined, nil
}
