package config

import (
	"reflect"
	"slices"
)

// checkDrivers refuses what has no meaning for a query that sets nothing, and so asks what drives its outcome.
func (j Job) checkDrivers(key Key, q Query) error {
	if q.Do != nil || len(q.Outcome) == 0 {
		return nil
	}
	if len(q.Given) == 0 {
		q.Given = nil
	}
	if !reflect.DeepEqual(q, Query{Name: q.Name, Outcome: q.Outcome[:1]}) {
		return j.Errorf(key, "a query without `do` asks what drives one outcome, and takes no other key; name the column to set under `do`, or leave only `name` and one `outcome`")
	}
	return nil
}

// asksForDrivers reports whether a query of the job has that name, and sets nothing.
func (j Job) asksForDrivers(name string) bool {
	return slices.ContainsFunc(j.Queries, func(q Query) bool { return q.Name == name && len(q.Do) == 0 })
}
