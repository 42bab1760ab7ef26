package plan

import (
	"slices"

	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

// bindStages gives a policy its later stages. Each action must have an assignment, and nothing
// that a stage reads may follow its own action or a later one.
func (b *binder) bindStages(p *Policy, d draft, known *knowledge.Knowledge) error {
	if len(d.Then) == 0 {
		return nil
	}
	drafts := []draft{d}
	for k, written := range d.Stages()[1:] {
		later, err := b.draftPolicy(written, d.key.At("then").Item(k))
		if err != nil {
			return err
		}
		stage, err := b.policy(later)
		if err == nil {
			err = b.checkPolicy(later, stage, known)
		}
		if err != nil {
			return err
		}
		drafts, p.Then = append(drafts, later), append(p.Then, stage)
	}
	stages := append([]Policy{*p}, p.Then...)
	for k, stage := range stages {
		at, action := b.at(drafts[k].key.At("action")).about("policy %q", p.Name), pag.Node(stage.Policy.Action)
		inputs, assigned := known.Assigned(action)
		if !assigned || inputs.Has(pag.Node(stage.Policy.Outcome)) {
			return at("a policy over stages needs to know how each action was set; add %s under knowledge.assignments, with the earlier columns that it depended on", b.name(action))
		}
		for n := range inputs.Union(stage.Query().Given).All() {
			if slices.ContainsFunc(stages[k:], func(later Policy) bool {
				x := pag.Node(later.Policy.Action)
				return x == n || b.follows(known, x, n) != ""
			}) {
				return at("%s is not known when %s is chosen; list the stages in the order of time", b.name(n), b.name(action))
			}
		}
	}
	p.linkStages()
	return nil
}

// linkStages gives the first stage's rules those of the later ones.
func (p *Policy) linkStages() {
	p.Policy.Then = nil
	for _, stage := range p.Then {
		p.Policy.Then = append(p.Policy.Then, stage.Policy)
	}
}

// stageNeeds lists the columns that the later stages of policies read.
func stageNeeds(policies []Policy) (needs []need) {
	for _, p := range policies {
		for _, stage := range p.Then {
			for n := range stage.Query().Given.All() {
				needs = append(needs, need{n, stage.uses[n], true})
			}
		}
	}
	return needs
}
