package diff

import (
	"fmt"
	"slices"

	"github.com/dopag/dopag/pipelines/result"
)

// events pairs a contrast's values at the times since the start of a rollout that both results have.
func (m match) events() (pairs []match) {
	for i, e := range m.after.events {
		j := slices.IndexFunc(m.before.events, func(old result.Event) bool { return old.From == e.From && old.To == e.To })
		if j < 0 {
			continue
		}
		subject := fmt.Sprintf("%s, from %d to %d steps after the start,", m.after.subject, e.From, e.To)
		pairs = append(pairs, match{number{kind: Contrast, Value: &m.before.events[j].Value}, number{kind: Contrast, subject: subject, Value: &m.after.events[i].Value}})
	}
	return pairs
}
