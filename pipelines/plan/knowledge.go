package plan

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sort"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
	"github.com/dopag/dopag/pipelines/config"
)

// statement is one piece of knowledge, and where it was declared.
type statement struct {
	at  place
	add func(*knowledge.Statements)
}

// relation picks one of the lists of links.
type relation func(*knowledge.Statements) *[]knowledge.Link

func notCauses(s *knowledge.Statements) *[]knowledge.Link       { return &s.NotCauses }
func notDirectCauses(s *knowledge.Statements) *[]knowledge.Link { return &s.NotDirectCauses }
func directCauses(s *knowledge.Statements) *[]knowledge.Link    { return &s.DirectCauses }
func notAdjacent(s *knowledge.Statements) *[]knowledge.Link     { return &s.NotAdjacent }
func monotone(s *knowledge.Statements) *[]knowledge.Link        { return &s.Monotone }

func link(at place, r relation, from, to pag.Node) statement {
	return statement{at, func(s *knowledge.Statements) { *r(s) = append(*r(s), knowledge.Link{From: from, To: to}) }}
}

func inTier(at place, tier int, n pag.Node) statement {
	return statement{at, func(s *knowledge.Statements) {
		for len(s.Tiers) <= tier {
			s.Tiers = append(s.Tiers, pag.Set{})
		}
		s.Tiers[tier] = s.Tiers[tier].With(n)
	}}
}

// Knowledge binds a job's knowledge to the named variables. It is nil if there is none.
func Knowledge(job config.Job, names []string) (*knowledge.Knowledge, error) {
	columns := make([]dataset.Column, len(names))
	for i, name := range names {
		columns[i].Name = name
	}
	t, err := dataset.New(columns, nil)
	if err != nil {
		return nil, err
	}
	return (&binder{job: job, table: t}).knowledge()
}

func (b *binder) knowledge() (*knowledge.Knowledge, error) {
	statements, err := b.declared()
	if err != nil {
		return nil, err
	}
	if b.job.Knowledge.File != "" {
		filed, err := b.filed()
		if err != nil {
			return nil, err
		}
		statements = slices.Insert(statements, 0, filed)
	}
	if statements = append(statements, b.overTime(statements)...); len(statements) == 0 {
		return nil, nil
	}
	statements = append(statements, b.inheritedTiers())
	first := func(n int) (*knowledge.Knowledge, error) {
		var s knowledge.Statements
		for _, statement := range statements[:n] {
			statement.add(&s)
		}
		return knowledge.New(b.table.Names(), s)
	}
	known, err := first(len(statements))
	if err == nil {
		return known, nil
	}
	// The line to show is that of the first statement which contradicts those before it.
	guilty := sort.Search(len(statements), func(i int) bool {
		_, err := first(i + 1)
		return err != nil
	})
	_, err = first(guilty + 1)
	return nil, statements[guilty].at("%v", err)
}

// filed returns the knowledge file as one statement, to go first.
func (b *binder) filed() (statement, error) {
	path, at := b.job.Knowledge.File, b.at(config.At("knowledge", "file"))
	file, err := os.Open(path)
	if err != nil {
		return statement{}, at("%v", err)
	}
	defer file.Close()
	read, err := knowledge.ReadTetrad(file, path, b.table.Names())
	if err != nil {
		return statement{}, at("%v", err)
	}
	if len(b.job.Knowledge.Tiers) > 0 {
		// The job's own tiers are another order, so the file's are spelt out.
		read.NotCauses = append(read.NotCauses, spellTiers(read.Tiers)...)
		read.Tiers = nil
	}
	return statement{at, func(s *knowledge.Statements) { *s = read }}, nil
}

func (b *binder) declared() ([]statement, error) {
	var statements []statement
	k, top := b.job.Knowledge, config.At("knowledge")
	for tier, names := range k.Tiers {
		for i, name := range names {
			at := b.at(top.At("tiers").Item(tier).Item(i))
			n, err := b.node(at, name)
			if err != nil {
				return nil, err
			}
			statements = append(statements, inTier(at, tier, n))
		}
	}
	for i, a := range k.Assignments {
		key := top.At("assignments").Item(i)
		variable, variableErr := b.node(b.at(key.At("variable")), a.Variable)
		inputs, inputsErr := b.nodes(key.At("depends_on"), a.DependsOn)
		if err := cmp.Or(variableErr, inputsErr); err != nil {
			return nil, err
		}
		statements = append(statements, statement{b.at(key), func(s *knowledge.Statements) {
			s.Assignments = append(s.Assignments, knowledge.Assignment{Variable: variable, DependsOn: inputs, Partial: a.Probability != "" || a.HiddenOdds > 1})
		}})
	}
	for _, list := range []struct {
		name  string
		links []config.Link
		relation
	}{
		{"not_causes", k.NotCauses, notCauses},
		{"not_direct_causes", k.NotDirectCauses, notDirectCauses},
		{"not_adjacent", k.NotAdjacent, notAdjacent},
		{"direct_causes", k.DirectCauses, directCauses},
		{"monotone", k.Monotone, monotone},
	} {
		key := top.At(list.name)
		for i, l := range list.links {
			at := b.at(key.Item(i))
			from, fromErr := b.node(at, l[0])
			to, toErr := b.node(at, l[1])
			if err := cmp.Or(fromErr, toErr); err != nil {
				return nil, err
			}
			statements = append(statements, link(at, list.relation, from, to))
		}
	}
	return statements, nil
}

// follows says how z is known to come after x, or returns "".
func (b *binder) follows(known *knowledge.Knowledge, x, z pag.Node) string {
	tier := func(n pag.Node) int { return tierOf(known.Statements().Tiers, n) }
	switch inputs, _ := known.Assigned(z); {
	case b.diagram != nil && b.diagram.Ancestors(pag.SetOf(z)).Has(x):
		return fmt.Sprintf("the diagram says that %s causes %s", b.name(x), b.name(z))
	case known.Cause(x, z):
		return fmt.Sprintf("the knowledge says that %s causes %s", b.name(x), b.name(z))
	case inputs.Has(x):
		return fmt.Sprintf("the knowledge says that %s is assigned from %s", b.name(z), b.name(x))
	case tier(x) >= 0 && tier(z) > tier(x):
		return fmt.Sprintf("the tiers put %s after %s", b.name(z), b.name(x))
	}
	return ""
}

// restrict returns what still holds among the variables that are kept, which are numbered afresh.
//
// Ancestry does not depend on what is observed, and a direct cause stays one when others
// are hidden. But "not directly" and "not adjacent" may have been true only thanks to a
// variable that is now hidden, so they stay only if no such variable can have played that part.
func (b *binder) restrict(known *knowledge.Knowledge, chosen selection) (*knowledge.Knowledge, error) {
	if known == nil || chosen.kept == b.all() {
		return known, nil
	}
	to := chosen.numbering()
	narrow := func(s pag.Set) pag.Set { return s.Intersect(chosen.kept).Relabel(to) }
	var lost int
	var culprits pag.Set
	links := func(old []knowledge.Link, mayRestOn func(l knowledge.Link, hidden pag.Node) bool) (kept []knowledge.Link) {
		hidden := chosen.hidden.Nodes()
		for _, l := range old {
			if !chosen.kept.Has(l.From) || !chosen.kept.Has(l.To) {
				continue
			}
			if i := slices.IndexFunc(hidden, func(h pag.Node) bool { return mayRestOn(l, h) }); i >= 0 {
				lost, culprits = lost+1, culprits.With(hidden[i])
			} else {
				kept = append(kept, knowledge.Link{From: to[l.From], To: to[l.To]})
			}
		}
		return kept
	}

	old := known.Statements()
	s := knowledge.Statements{
		DirectCauses: links(old.DirectCauses, func(knowledge.Link, pag.Node) bool { return false }),
		Monotone:     links(old.Monotone, func(knowledge.Link, pag.Node) bool { return false }),
		NotDirectCauses: links(old.NotDirectCauses, func(l knowledge.Link, h pag.Node) bool {
			return !known.NotCause(l.From, h) && !known.NotCause(h, l.To)
		}),
		NotAdjacent: links(old.NotAdjacent, func(l knowledge.Link, h pag.Node) bool {
			return !known.NotCause(h, l.From) || !known.NotCause(h, l.To)
		}),
	}
	for _, tier := range old.Tiers {
		s.Tiers = append(s.Tiers, narrow(tier))
	}
	for _, a := range old.Assignments {
		if chosen.kept.Has(a.Variable) && !a.DependsOn.Meets(chosen.hidden) {
			s.Assignments = append(s.Assignments, knowledge.Assignment{Variable: to[a.Variable], DependsOn: narrow(a.DependsOn), Partial: a.Partial})
		}
	}
	if lost > 0 {
		b.notice(DroppedKnowledge, culprits, "%d of the statements that two variables are not adjacent, or that one is no direct cause of the other, may hold only through %s, which is set aside; they are not used", lost, b.list(culprits))
	}

	names := chosen.kept.Names(b.table.Names())
	partial, err := knowledge.New(names, s)
	if err != nil {
		return nil, b.job.Errorf(config.At("knowledge"), "%v", err)
	}
	// These include what followed from statements about the columns that are gone.
	for effect := range chosen.kept.All() {
		for other := range narrow(known.NotCauses(effect)).Minus(partial.NotCauses(to[effect])).All() {
			s.NotCauses = append(s.NotCauses, knowledge.Link{From: other, To: to[effect]})
		}
	}
	restricted, err := knowledge.New(names, s)
	if err != nil {
		return nil, b.job.Errorf(config.At("knowledge"), "%v", err)
	}
	return restricted, nil
}

// hiddenOdds returns the factors that the assignments declare, for those of their variables that are in the table.
func (b *binder) hiddenOdds() map[pag.Node]float64 {
	odds := map[pag.Node]float64{}
	for _, a := range b.job.Knowledge.Assignments {
		if v, ok := lookup(b.table, a.Variable); ok && a.HiddenOdds > 1 {
			for n := range b.atAllTimes(pag.Node(v)).All() {
				odds[n] = max(odds[n], a.HiddenOdds)
			}
		}
	}
	return odds
}
