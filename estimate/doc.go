// Package estimate turns a way of identifying an effect, and a table, into numbers.
//
// A [Target] says what is wanted: a probability, a mean, a contrast, a policy's value or its lift.
// An [Estimator] says how to compute the targets of one query: by adjustment for covariates
// ([Adjustment]), from any other formula ([PlugIn]), or only as a range
// ([Bounds], [BoundsThrough]). Every answer is a [Value], with its sampling error.
// [Evaluate] gives a query's usual targets in one call.
//
// What no row shows is never guessed: its share is reported, and it widens the answer.
//
// Graph node i is column i of the table. The same table, estimator and seed give the same result.
package estimate
