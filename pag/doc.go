// Package pag holds mixed graphs and their vocabulary.
//
// A causal diagram with hidden causes is a [Diagram], or a DAG with some nodes
// left out by [Project]. What it implies about the observed variables is a
// maximal ancestral graph (MAG), and what all MAGs with the same independencies
// share is their partial ancestral graph (PAG). DAGs, MAGs and PAGs are all a
// [Graph]. [Class] goes from a MAG to its PAG, [Member] goes back, and
// [CheckPAG] tells whether a graph is a PAG at all.
//
// Edges are matched and marked in the papers' arrow notation, so that the rules
// in [Orienter] read as they do in Zhang (2008). [Subgraph] has the terms of
// Jaber, Zhang and Bareinboim (2019).
//
// Everything that lists nodes or edges does so in node order.
package pag
