// Package discovery learns a PAG from data, and checks a graph against data.
//
// [FCI] is the algorithm of Spirtes, Glymour and Scheines with the rules of
// Zhang (2008): a skeleton, Possible-D-SEP, colliders, orientation. [Learn] goes
// on to repair FCI's graph and refine it by likelihood, and can list the
// [Result.Rivals] that the data do not rule out. [CheckFit] tests the
// independencies that a graph implies.
//
// All work is done within [Options.Budget].
//
// No result depends on the order or the names of the columns, or on the number of workers.
package discovery
