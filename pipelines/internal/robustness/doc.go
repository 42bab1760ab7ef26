// Package robustness decides how far an answer can be trusted.
//
// [Gather] tests a job's graph and knowledge against its data, once. [Evidence.Assess] then identifies a question,
// which makes it a [Case], and runs the checks on that. A check is a pure function that returns findings: doubts, and
// rival models that the data do not rule out. [Assessment.Judge] turns the doubts into a status.
//
// To add a check, write it in a file of its own and list it in checks.go.
package robustness
