package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag/graphfile"
)

const (
	maxResamples   = 100_000
	maxHalfSamples = 10_000
	// sumTolerance lets thirds be typed as 0.333.
	sumTolerance = 0.001 + 1e-9
)

// Check reports the first fault of j that shows without the data, as an [*Error].
func (j Job) Check() error {
	return cmp.Or(j.checkAddresses(), j.checkData(), j.checkSettings(), j.checkKnowledge(), j.checkNames(), j.checkQueries(), j.checkPolicies(), j.checkGates())
}

func (j Job) require(ok bool, key Key, format string, args ...any) error {
	if ok {
		return nil
	}
	return j.Errorf(key, format, args...)
}

func oneOf[T ~string](j Job, key Key, value T, choices ...T) error {
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	return j.require(slices.Contains(choices, value), key, "want one of %s, but this is %q", strings.Join(names, ", "), value)
}

func (j Job) checkData() error {
	d := j.Data
	if err := cmp.Or(
		j.require(!slices.Contains(d.Sources(), ""), At("data", "path"), "the job must name its data, as in `data: {path: renewals.csv}`"),
		j.require(!slices.Contains(d.Paths, StandardInput), At("data", "path"), "standard input cannot be one of a list; write `path: \"-\"`"),
		j.distinct(At("data", "path"), d.Paths),
		j.distinct(At("data", "numeric"), d.Numeric),
		j.checkConditions(At("data", "where"), d.Where),
		oneOf(j, At("data", "missing"), d.Missing, dataset.DropMissing, dataset.MissingAsLevel, dataset.RefuseMissing),
		j.require(d.Delimiter == "" || character(d.Delimiter) != 0, At("data", "delimiter"), "want one character or `tab`, but this is %q", d.Delimiter),
		j.require(slices.Contains([]string{"", ".", ","}, d.Decimal), At("data", "decimal"), `want "." or ",", but this is %q`, d.Decimal),
		j.distinct(At("by"), j.By),
		j.distinct(At("data", "columns"), d.Columns),
	); err != nil {
		return err
	}
	// Checking the settings one by one puts a fault on its own line.
	for _, name := range slices.Sorted(maps.Keys(d.Bins)) {
		if err := (dataset.Options{Bins: map[string]dataset.Bins{name: dataset.Bins(d.Bins[name])}}).Validate(); err != nil {
			return j.Errorf(At("data", "bins", name), "%v", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Levels)) {
		if err := j.distinct(At("data", "levels", name), d.Levels[name]); err != nil {
			return err
		}
	}
	if err := j.DataOptions().Validate(); err != nil {
		if derived, ok := errors.AsType[*dataset.DeriveError](err); ok {
			return j.Errorf(At("data", "derive", derived.Column), "%v", derived.Err)
		}
		return j.Errorf(At("data"), "%v", err)
	}
	return nil
}

func (j Job) checkConditions(key Key, conditions map[string]Condition) error {
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		if err := conditions[name].Validate(); err != nil {
			return j.Errorf(key.At(name), "%v", err)
		}
	}
	return nil
}

func (j Job) distinct(key Key, names []string) error {
	seen := map[string]bool{}
	for i, name := range names {
		if seen[name] {
			return j.Errorf(key.Item(i), "%q is listed twice; keep one", name)
		}
		seen[name] = true
	}
	return nil
}

var graphFormats = append(graphfile.Formats(), "")

func (j Job) checkKnowledge() error {
	k, key := j.Knowledge, At("knowledge", "diagram")
	if err := cmp.Or(
		oneOf(j, key.At("format"), k.Diagram.Format, graphFormats...),
		j.require(k.Diagram.Path == "" || k.Diagram.Edges == nil, key, "give either `path` or `edges`"),
		j.require(k.Diagram.Path != "" || k.Diagram.Format == "", key, "`format` is that of a file; name it with `path`"),
		j.require(!k.Diagram.Given() || j.Graph.Path == "", key, "the job also has `graph`; keep one of the two"),
	); err != nil {
		return err
	}
	for i, a := range k.Assignments {
		key := At("knowledge", "assignments").Item(i)
		if err := cmp.Or(
			j.require(a.HiddenOdds == 0 || a.HiddenOdds >= 1, key.At("hidden_odds"), "want a factor of 1 or more, such as 1.5, but this is %v", a.HiddenOdds),
			j.require(a.Probability == "" || a.Probability != a.Variable && !slices.Contains(a.DependsOn, a.Probability), key.At("probability"),
				"%q holds the logged probabilities, so it is not a variable; take it out of `variable` and `depends_on`", a.Probability),
		); err != nil {
			return err
		}
		if err := a.Shares.Check(); a.Shares != nil && err != nil {
			return j.Errorf(key.At("shares"), "%v", err)
		}
	}
	for i, link := range k.Monotone {
		if link[0] == link[1] {
			return j.Errorf(At("knowledge", "monotone").Item(i), "want an instrument and then its treatment, but both are %q", link[0])
		}
	}
	return nil
}

func (j Job) checkSettings() error {
	d, u := j.Discovery, j.Uncertainty
	return cmp.Or(
		oneOf(j, At("graph", "format"), j.Graph.Format, graphFormats...),
		oneOf(j, At("estimator"), j.Estimator, "", AutoEstimator, PlugIn, DoublyRobust),
		oneOf(j, At("graph", "kind"), j.Graph.Kind, "", graphfile.Auto, graphfile.PAG, graphfile.MAG, graphfile.DAG),
		oneOf(j, At("discovery", "test"), d.Test, citest.ChiSquared, citest.GSquared),
		j.require(d.Alpha > 0 && d.Alpha < 1, At("discovery", "alpha"), "want a level between 0 and 1, such as 0.01, but this is %v", d.Alpha),
		oneOf(j, At("discovery", "colliders"), d.Colliders, discovery.MaxP, discovery.Stored, discovery.Conservative, discovery.Majority),
		j.require(d.MaxDepth >= discovery.Unlimited, At("discovery", "max_depth"), "want 0 or more, or -1 for no limit, but this is %d", d.MaxDepth),
		j.require(d.MaxPathLength >= discovery.Unlimited, At("discovery", "max_path_length"), "want 0 or more, or -1 for no limit, but this is %d", d.MaxPathLength),
		j.require(d.Budget >= 0, At("discovery", "budget"), "want an amount of work, or 0 to set it by the size of the table, but this is %d", d.Budget),
		j.require(u.Resamples >= 0 && u.Resamples <= maxResamples, At("uncertainty", "resamples"), "want 0 to %d, but this is %d", maxResamples, u.Resamples),
		j.require(u.Level > 0 && u.Level < 1, At("uncertainty", "level"), "want a level between 0 and 1, such as 0.95, but this is %v", u.Level),
		j.require(u.HalfSamples >= 0 && u.HalfSamples <= maxHalfSamples, At("uncertainty", "half_samples"), "want 0 to %d, but this is %d", maxHalfSamples, u.HalfSamples),
	)
}

// answerNames lists the names of the queries, and then those of the policies.
func (j Job) answerNames() []string {
	var names []string
	for _, q := range j.Queries {
		names = append(names, q.Name)
	}
	for _, p := range j.Policies {
		names = append(names, p.Name)
	}
	return names
}

func (j Job) checkNames() error {
	seen := map[string]bool{}
	for i, name := range j.answerNames() {
		key := At("queries").Item(i)
		if i >= len(j.Queries) {
			key = At("policies").Item(i - len(j.Queries))
		}
		if name == "" || seen[name] {
			return j.Errorf(key.At("name"), "each query and policy needs a name of its own, and %q is not one; change it", name)
		}
		seen[name] = true
	}
	return nil
}

func (j Job) checkQueries() error {
	for i, q := range j.Queries {
		if err := j.checkDrivers(At("queries").Item(i), q); err != nil {
			return err
		}
		roles := map[string]string{}
		for _, part := range []struct {
			role  string
			names []string
		}{{"do", q.Do}, {"outcome", q.Outcome}, {"given", q.Given}} {
			key := At("queries").Item(i).At(part.role)
			if len(part.names) == 0 && (part.role == "outcome" || part.role == "do" && q.Do != nil) {
				return j.Errorf(key, "name at least one column")
			}
			for n, name := range part.names {
				if role, twice := roles[name]; twice {
					return j.Errorf(key.Item(n), "%q is already in `%s`; a query names each column once", name, role)
				}
				roles[name] = part.role
			}
		}
		if c := q.Cap; c != nil && (c.At != nil && c.Quantile != 0 || c.At == nil && !(c.Quantile > 0 && c.Quantile < 1)) {
			return j.Errorf(At("queries").Item(i).At("cap"), "want a number such as 500, or a quantile between 0 and 1 as in {quantile: 0.99}")
		}
		if err := j.checkShape(At("queries").Item(i), q); err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(q.Among)) {
			if roles[name] != "do" {
				return j.Errorf(At("queries").Item(i).At("among", name), "%q is not in `do`; `among` takes the treatment that units in fact got, and `given` any other column", name)
			}
		}
	}
	return nil
}

func (j Job) checkPolicy(key Key, p Policy) error {
	ways := 0
	for _, given := range []bool{len(p.Rules) > 0, p.Table != "", p.Best != nil} {
		if given {
			ways++
		}
	}
	if err := cmp.Or(
		j.require(ways == 1, key, "policy %q needs exactly one of `rules`, `table` and `best`", p.Name),
		j.require(p.Action != p.Outcome, key.At("outcome"), "%q is also the action; name another column", p.Outcome),
		j.require(p.Utility.Numeric || len(p.Utility.Values) > 0, key.At("utility"), "give the worth of at least one level, as in {yes: 1}"),
	); err != nil {
		return err
	}
	if p.Best != nil {
		if err := cmp.Or(
			j.distinct(key.At("best", "context"), p.Best.Context),
			j.require(p.Best.Budget == nil || len(p.Cost) > 0 || p.CostColumn != "", key.At("best", "budget"), "a budget limits the mean cost; give the policy a `cost`, as in {discount: 4}"),
		); err != nil {
			return err
		}
	}
	for n, rule := range p.Rules {
		if err := j.checkConditions(key.At("rules").Item(n).At("when"), rule.When); err != nil {
			return err
		}
		if err := j.checkAction(key.At("rules").Item(n), rule); err != nil {
			return err
		}
		if err := rule.Choose.Check(); err != nil && rule.Shift == nil {
			return j.Errorf(key.At("rules").Item(n).At("choose"), "rule %d of policy %q: %v", n+1, p.Name, err)
		}
	}
	return nil
}

// Check reports whether c is a distribution, up to the rounding of typed numbers.
func (c Choice) Check() error {
	var sum float64
	for _, level := range slices.Sorted(maps.Keys(c)) {
		if p := c[level]; !(p >= 0 && p <= 1) {
			return fmt.Errorf("the probability of %q is %v; make it lie between 0 and 1", level, p)
		}
		sum += c[level]
	}
	if math.Abs(sum-1) > sumTolerance {
		return fmt.Errorf("the probabilities sum to %.6g; make them sum to 1", sum)
	}
	return nil
}
