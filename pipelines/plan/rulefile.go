package plan

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/pipelines/config"
)

// probabilityColumn is optional in a policy's table.
const probabilityColumn = "probability"

// readRules reads a policy's table, which has a column for the action and one for each
// variable of the context, where an empty cell matches all. The rows of one context are one rule.
func (b *binder) readRules(d draft) ([]rule, error) {
	text, err := os.ReadFile(d.Table)
	if err != nil {
		return nil, b.job.Errorf(d.key.At("table"), "%v", err)
	}
	reader, header := openRules(strings.TrimPrefix(string(text), "\ufeff"), clean(d.Action))
	if reader == nil {
		return nil, atLine(d.Table, 1)("the table of policy %q needs a header that has the action %q, with commas, semicolons or tabs between the names", d.Name, d.Action)
	}
	for i, name := range header {
		if name == "" || slices.Index(header, name) < i {
			return nil, atLine(d.Table, 1)("column %d is named %q; give each column a name of its own, and leave out any row index", i+1, name)
		}
	}
	action := slices.Index(header, clean(d.Action))
	probability := slices.IndexFunc(header, func(name string) bool {
		_, isVariable := b.table.Var(name)
		return !isVariable && strings.EqualFold(name, probabilityColumn)
	})

	var rules []rule
	byContext := map[string]config.Choice{}
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, atLine(d.Table, 0)("%v", err)
		}
		if row = cleanAll(row); strings.Join(row, "") == "" {
			continue
		}
		line, _ := reader.FieldPos(0)
		at := atLine(d.Table, line).about("policy %q", d.Name)
		chance := 1.0
		if probability >= 0 {
			if chance, err = strconv.ParseFloat(strings.Replace(row[probability], ",", ".", 1), 64); err != nil {
				return nil, at("want a probability such as 0.5, but this is %q", row[probability])
			}
		}
		when := map[string]config.Condition{}
		for i, name := range header {
			if i != action && i != probability && row[i] != "" {
				when[name] = config.Condition{Levels: []string{row[i]}}
			}
		}
		context := fmt.Sprintf("%q", when)
		if byContext[context] == nil {
			byContext[context] = config.Choice{}
			rules = append(rules, rule{config.Rule{When: when, Choose: byContext[context]}, func(...string) place { return at }})
		} else if _, twice := byContext[context][row[action]]; twice || probability < 0 {
			return nil, at("an earlier row has the same context; keep one, or give each action one row with a %q column", probabilityColumn)
		}
		byContext[context][row[action]] = chance
	}
	if len(rules) == 0 {
		return nil, atLine(d.Table, 1)("the table of policy %q has no rows", d.Name)
	}
	for _, r := range rules {
		if err := r.Choose.Check(); err != nil {
			return nil, r.at()("in this row's context, %v", err)
		}
	}
	return rules, nil
}

// openRules reads the header with the delimiter under which it names the action.
func openRules(text, action string) (*csv.Reader, []string) {
	for _, delimiter := range ",;\t" {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.TrimLeadingSpace = delimiter, delimiter != '\t'
		if header, err := reader.Read(); err == nil && slices.Contains(cleanAll(header), action) {
			return reader, cleanAll(header)
		}
	}
	return nil, nil
}

func cleanAll(cells []string) []string {
	for i, cell := range cells {
		cells[i] = clean(cell)
	}
	return cells
}
