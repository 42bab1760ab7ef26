package calibrate

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/estimate"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/plan"
	"github.com/dopag/dopag/pipelines/result"
)

// target is a query or a policy whose exact answer is known.
type target struct {
	name         string
	identifiable bool
	read         func(*result.Result) (result.Status, []reading)
}

// truth is a network as a plan sees it: node i of the plan is nodes[i].
type truth struct {
	net     *bayesnet.Network
	nodes   []pag.Node
	numbers measurements
}

// model returns what the job would take to be true, with unlimited rows.
func (s study) model(p *plan.Plan, observed pag.Set) (identify.Model, error) {
	if p.Diagram != nil {
		return p.Diagram, nil
	}
	graph := p.Graph
	if dag := s.net.DAG(); graph == nil {
		graph = pag.Class(pag.Project(dag, dag.All().Minus(observed), pag.Set{}))
	}
	return identify.NewClass(graph, p.Discovery.Knowledge)
}

func (s study) targetsOf(p *plan.Plan) ([]target, error) {
	observed, err := s.net.Lookup(p.Table.Names()...)
	if err != nil {
		return nil, err
	}
	model, err := s.model(p, observed)
	if err != nil {
		return nil, err
	}
	// A sample's columns are in node order, and binding keeps them so.
	exact := truth{s.net, observed.Nodes(), s.numbers}
	var targets []target
	for i, q := range p.Queries {
		if q.AsksForDrivers() {
			return nil, fmt.Errorf("query %s has no `do`; name the column whose effect is to be calibrated", q.Name)
		}
		effects, inferErr := exact.effects(q)
		answer, identifyErr := model.Identify(q.Query)
		if err := errors.Join(inferErr, identifyErr); err != nil {
			return nil, fmt.Errorf("query %s: %w", q.Name, err)
		}
		targets = append(targets, target{q.Name, answer.Formula != nil && (q.Among == nil || len(answer.Adjustments) > 0), func(r *result.Result) (result.Status, []reading) {
			var readings []reading
			for _, e := range r.Queries[i].Effects {
				if p, possible := effects[cellOf(e.Do, e.Given, e.Outcome)]; possible {
					readings = append(readings, reading{e.Value, p})
				}
			}
			return r.Queries[i].Status, readings
		}})
	}
	for i, policy := range p.Policies {
		if policy.Best || policy.Then != nil {
			continue // a learned one is another policy in each sample, and the network values only one stage
		}
		lift, inferErr := exact.lift(&policy.Policy)
		answer, identifyErr := model.Identify(policy.Query())
		if err := errors.Join(inferErr, identifyErr); err != nil {
			return nil, fmt.Errorf("policy %s: %w", policy.Name, err)
		}
		targets = append(targets, target{policy.Name, answer.Formula != nil, func(r *result.Result) (result.Status, []reading) {
			return r.Policies[i].Status, []reading{{r.Policies[i].Lift, lift}}
		}})
	}
	if targets == nil {
		return nil, p.Job.Errorf(config.At("queries"), "there is nothing to calibrate; add a query, or a policy with rules")
	}
	return targets, nil
}

// cell names one row of a query's effects.
type cell string

func cellOf(do, given, outcome result.Levels) cell {
	return cell(fmt.Sprintf("%q %q %q", do, given, outcome))
}

// effects leaves out the cells whose condition cannot occur.
func (t truth) effects(q plan.Query) (map[cell]float64, error) {
	net, got, err := t.among(q)
	if err != nil {
		return nil, err
	}
	effects := map[cell]float64{}
	outcome := q.Outcome.Relabel(t.nodes)
	for do := range t.assignments(q.Do) {
		for given := range t.assignments(q.Given) {
			evidence := maps.Clone(given)
			maps.Copy(evidence, got)
			d, err := net.Infer(bayesnet.Query{Outcome: outcome, Do: do, Given: evidence})
			if errors.Is(err, bayesnet.ErrImpossible) {
				continue
			} else if err != nil {
				return nil, err
			}
			if y := d.Nodes[0]; t.numbers[y] != nil {
				effects[cellOf(t.labels(do), t.labels(given), result.Levels{net.Names()[y]: result.Mean})] = mean(d, t.numbers[y])
				continue
			}
			for levels, p := range d.All() {
				effects[cellOf(t.labels(do), t.labels(given), t.labels(assign(d.Nodes, levels)))] = p
			}
		}
	}
	return effects, nil
}

// among returns a network in which a copy of each treatment takes the level that the unit would have got,
// whatever is done to the treatment itself, and the evidence that picks the query's units.
func (t truth) among(q plan.Query) (*bayesnet.Network, bayesnet.Assignment, error) {
	if q.Among == nil {
		return t.net, nil, nil
	}
	variables, got, dag := t.net.Variables(), bayesnet.Assignment{}, t.net.DAG()
	do := q.Do.Relabel(t.nodes)
	for i, n := range do.Nodes() {
		// A copy reads its parents after the intervention, so they must be as they were.
		if !dag.Descendants(do).Intersect(dag.Parents(n)).Empty() {
			return nil, nil, fmt.Errorf("in the network, another treatment causes %s, so its tables do not fix the effect among the treated; remove `among`", variables[n].Name)
		}
		natural := variables[n]
		natural.Name += " as it was"
		got[pag.Node(len(variables))], variables = q.Among[i], append(variables, natural)
	}
	net, err := bayesnet.New(variables)
	return net, got, err
}

// mean is the expected worth of the levels of one variable. Nil is worth nothing.
func mean(d bayesnet.Distribution, worth []float64) (sum float64) {
	for level, w := range worth {
		sum += float64(d.P[level] * w)
	}
	return sum
}

// lift is Σ_z P(z) Σ_x π(x | z) (E[u(Y) | do(x), z] − cost(x)), less the mean utility and cost in the network as it is.
func (t truth) lift(p *estimate.Policy) (float64, error) {
	action, outcome := t.nodes[p.Action], pag.SetOf(t.nodes[p.Outcome])
	worth := p.Utility.Worth
	if worth == nil {
		worth = t.numbers[t.nodes[p.Outcome]]
	}
	utility := func(do, given bayesnet.Assignment) (float64, error) {
		d, err := t.net.Infer(bayesnet.Query{Outcome: outcome, Do: do, Given: given})
		if err != nil {
			return 0, err
		}
		return mean(d, worth), nil
	}
	logged, err := utility(nil, nil)
	if err != nil {
		return 0, err
	}
	actions, err := t.net.Infer(bayesnet.Query{Outcome: pag.SetOf(action)})
	if err != nil {
		return 0, err
	}
	contexts := bayesnet.Distribution{P: []float64{1}}
	if z := p.Query().Given.Relabel(t.nodes); !z.Empty() {
		if caused := t.net.DAG().Descendants(pag.SetOf(action)).Intersect(z); !caused.Empty() {
			return 0, fmt.Errorf("in the network, %s causes %s, so no rule can look at it; remove it from the context", t.net.Names()[action], caused.Names(t.net.Names())[0])
		}
		if contexts, err = t.net.Infer(bayesnet.Query{Outcome: z}); err != nil {
			return 0, err
		}
	}
	lift := mean(actions, p.Utility.Cost) - logged
	for levels, share := range contexts.All() {
		if share == 0 {
			continue
		}
		context := assign(contexts.Nodes, levels)
		rule := slices.IndexFunc(p.Rules, func(r estimate.Rule) bool { return t.matches(r, context) })
		if rule < 0 {
			return 0, fmt.Errorf("no rule matches %s, which the network can produce; add a last rule without `when`", t.net.Describe(context))
		}
		for x, chance := range p.Rules[rule].Chances() {
			u, err := utility(bayesnet.Assignment{action: dataset.Level(x)}, context)
			if err != nil {
				return 0, err
			}
			if p.Utility.Cost != nil {
				u -= p.Utility.Cost[x]
			}
			lift += float64(share * chance * u)
		}
	}
	return lift, nil
}

func (t truth) matches(r estimate.Rule, context bayesnet.Assignment) bool {
	return !slices.ContainsFunc(r.When, func(c estimate.Condition) bool {
		n := t.nodes[c.Var]
		if c.Range != nil {
			return !c.Range.Contains(t.numbers[n][context[n]])
		}
		return !slices.Contains(c.Levels, context[n])
	})
}

// assignments yields every combination of the levels of some of the plan's nodes.
func (t truth) assignments(s pag.Set) iter.Seq[bayesnet.Assignment] {
	nodes := s.Relabel(t.nodes).Nodes()
	sizes := make([]int, len(nodes))
	for i, n := range nodes {
		sizes[i] = len(t.net.Labels(n))
	}
	return func(yield func(bayesnet.Assignment) bool) {
		for _, levels := range bayesnet.Cells(sizes) {
			if !yield(assign(nodes, levels)) {
				return
			}
		}
	}
}

func assign(nodes []pag.Node, levels []dataset.Level) bayesnet.Assignment {
	a := bayesnet.Assignment{}
	for i, n := range nodes {
		a[n] = levels[i]
	}
	return a
}

func (t truth) labels(a bayesnet.Assignment) result.Levels {
	labels := result.Levels{}
	for n, level := range a {
		labels[t.net.Names()[n]] = t.net.Labels(n)[level]
	}
	return labels
}
