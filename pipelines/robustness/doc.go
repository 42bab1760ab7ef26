// Package robustness decides how far an answer can be trusted.
//
// [Evidence] is what the data say about a job's graph and knowledge. [Evidence.Assess] identifies
// one question and runs each of a list of checks on it, one to a file. A check returns findings: doubts,
// and rival models that the data do not rule out. The status follows from those.
//
// To add a check, write it in a file of its own and list it in assess.go. Two checks are in no list:
// that of the half-samples comes last, since it weighs the rivals that the others found, and that
// of overlap ([Assessment.About]) runs for each policy, once its rules are known.
package robustness
