package estimate

import (
	"errors"
	"slices"

	"github.com/dopag/dopag/dataset"
)

// armTerm is all that a target's terms say of one utility under one arm. Its coefficient in a row is net
// of them all, so that two policies cancel wherever they agree.
type armTerm struct {
	y        *outcome
	arm      int32
	observed bool // it is the utility of the units that in fact got the arm
	weight   float64
	policies []weightedChoices

	gap         gap // the arm's, if it matters to this target
	unsupported float64
}

func (p *armTerm) has(arm int32) bool { return p.arm == arm || p.arm == everyArm }

type weightedChoices struct {
	weight float64
	*choices
}

// gatherTerms rewrites the target as one term for each utility and arm.
func (s *scored) gatherTerms() error {
	t, arms := s.target, s.treatments
	if t.Among != nil {
		s.among = arms.find(t.Among)
	}
	type key struct {
		y        *outcome
		arm      int32
		observed bool
	}
	parts := map[key]*armTerm{}
	for _, term := range t.Terms {
		y, err := s.outcomeOf(term.Utility)
		if err != nil {
			return err
		}
		s.possible.add(term.Weight, y.possible())
		part := func(arm int32, observed bool) *armTerm {
			k := key{y, arm, observed || arm == s.among}
			if parts[k] == nil {
				parts[k] = &armTerm{y: y, arm: arm, observed: k.observed}
				s.parts = append(s.parts, parts[k])
			}
			return parts[k]
		}
		switch {
		case term.Policy != nil:
			c, err := s.choicesOf(term.Policy)
			if err != nil {
				return err
			}
			for action := range s.table.Labels(term.Policy.Action) {
				if c.chosen[action] {
					p := part(arms.find([]dataset.Level{dataset.Level(action)}), false)
					p.policies = append(p.policies, weightedChoices{term.Weight, c})
				}
			}
		case term.Do == nil && s.response == nil:
			part(everyArm, true).weight += term.Weight
		case term.Do == nil:
			for arm := range arms.size() {
				part(int32(arm), true).weight += term.Weight
			}
		case len(term.Do) != s.Of.Do.Len():
			return errors.New("a term needs a level of each treatment")
		default:
			part(arms.find(term.Do), false).weight += term.Weight
		}
	}
	return nil
}

// namedArms returns the arms that the target is about, or nil if its coefficients differ by row.
func (s *scored) namedArms() []int32 {
	arms := []int32{s.among}
	for _, p := range s.parts {
		if p.policies != nil || p.arm == everyArm {
			return nil
		}
		arms = append(arms, p.arm)
	}
	slices.Sort(arms)
	return slices.Compact(arms)
}

// worthless reports whether a scored row has a utility of 0 in every term.
func (s *scored) worthless(row int32) bool {
	for i, p := range s.parts {
		if (i == 0 || p.y != s.parts[i-1].y) && p.y.of(s.index[row]) != 0 {
			return false
		}
	}
	return true
}
