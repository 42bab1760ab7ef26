package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/internal/suggest"
	"github.com/dopag/dopag/pipelines/config"
)

// probabilityColumn is optional in a policy's table.
const probabilityColumn = "probability"

// readRules reads a policy's table, which has a column for the action and one for each
// variable of the context, where an empty cell matches all. The rows of one context are one rule.
func (b *binder) readRules(d draft) ([]rule, error) {
	header, records, err := dataset.ReadRecords(d.Table)
	if err != nil {
		return nil, b.job.Errorf(d.key.At("table"), "%v", err)
	}
	action := slices.Index(header, dataset.Clean(d.Action))
	if action < 0 {
		return nil, atLine(d.Table, 0)("the table of policy %q needs a column for the action %q%s", d.Name, d.Action, suggest.Hint(d.Action, header))
	}
	probability := slices.IndexFunc(header, func(name string) bool {
		_, isVariable := b.table.Var(name)
		return !isVariable && strings.EqualFold(name, probabilityColumn)
	})

	var rules []rule
	byContext := map[string]config.Choice{}
	for _, record := range records {
		row, at := record.Cells, atLine(d.Table, record.Line).about("policy %q", d.Name)
		chance := 1.0
		if probability >= 0 {
			if chance, err = parseProbability(row[probability]); err != nil {
				return nil, at("want a probability such as 0.5 or 50%%, but this is %q", row[probability])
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

// parseProbability moves the point of a percentage, which unlike dividing adds no rounding.
func parseProbability(text string) (float64, error) {
	if number, percent := strings.CutSuffix(text, "%"); percent {
		text = strings.TrimSpace(number) + "e-2"
	}
	return strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
}
