package adjustment

import (
	"errors"
	"slices"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate/internal/estimand"
)

// armTerm is all that a target's terms say of one utility under one arm. Its coefficient in a row is net
// of them all, so that two policies cancel wherever they agree.
type armTerm struct {
	y        *estimand.Outcome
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
	*estimand.Choices
}

// gatherTerms rewrites the target as one term for each utility and arm.
func (s *scored) gatherTerms() error {
	t, arms := s.target, s.Arms
	if t.Among != nil {
		s.among = arms.Find(t.Among)
	}
	type key struct {
		y        *estimand.Outcome
		arm      int32
		observed bool
	}
	parts := map[key]*armTerm{}
	for _, term := range t.Terms {
		y, err := s.Reader.Outcome(term.Utility)
		if err != nil {
			return err
		}
		s.possible.Add(term.Weight, y.Possible())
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
			c, err := s.Reader.Choices(term.Policy)
			if err != nil {
				return err
			}
			for action := range s.Table.Labels(term.Policy.Action) {
				if c.Chosen[action] {
					p := part(arms.Find([]dataset.Level{dataset.Level(action)}), false)
					p.policies = append(p.policies, weightedChoices{term.Weight, c})
				}
			}
		case term.Natural() && s.response == nil:
			part(everyArm, true).weight += term.Weight
		case term.Natural():
			for arm := range arms.Len() {
				part(int32(arm), true).weight += term.Weight
			}
		case len(term.Do) != s.Of.Do.Len():
			return errors.New("a term needs a level of each treatment")
		default:
			part(arms.Find(term.Do), false).weight += term.Weight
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
		if (i == 0 || p.y != s.parts[i-1].y) && p.y.Of(s.Index[row]) != 0 {
			return false
		}
	}
	return true
}
