// Package estimate turns a way of identifying an effect, and a table, into numbers.
//
// A [Target] says what is wanted: a probability, a mean, a contrast, a policy's value or its lift.
// An [Estimator] says how to compute the targets of one query: by adjustment for covariates
// ([Adjustment]), from any other formula ([PlugIn]), or only as a range
// ([Bounds], [BoundsThrough], [Instrumental]). Every answer is a [Value], with its sampling error.
// [Fits] fits each estimator once, and [Evaluate] gives a query's usual targets in one call.
//
// What no row shows is never guessed: its share is reported, and it widens the answer.
//
// Graph node i is column i of the table. The same table, estimator and seed give the same result.
//
// # Files
//
// Start with target.go, which has the interfaces. The files of one subject share a prefix.
//
//	value*       estimates with their sampling error: intervals, hulls, ratios, the bootstrap
//	adjustment*  doubly robust scores, their nuisances, overlap and sensitivity to hidden causes
//	plugin*      any formula, evaluated at the observed frequencies
//	bounds*      Manski's bounds, and narrower ones through further variables
//	cellwise*    what plugin and bounds share: from counts to P(y | do(x), z), and from that to targets
//	instrument*  the bounds of Balke and Pearl, and the effect among compliers
//	policy*      rules, the rows that meet them, and learning them from scores
package estimate
