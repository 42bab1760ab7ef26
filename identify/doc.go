// Package identify turns a causal query into a formula in the observed
// distribution, or says why there is none.
//
// [CIDP] answers from a PAG alone. A [Class] adds background knowledge, and
// tries three things in turn:
//
//  1. what holds whatever the graph is ([FromKnowledge]);
//  2. CIDP (Jaber, Zhang and Bareinboim 2019) on the PAG without the marks that
//     knowledge would add, because with them CIDP can return a wrong formula;
//  3. Tian's algorithm on an envelope: one diagram that has every edge of every
//     causal diagram that fits both the PAG and the knowledge.
//
// A [Diagram] is the other [Model]: one causal diagram as drawn, answered by IDC.
//
// An [Answer] offers adjustment sets beside a formula, and instruments in place of one.
// [Implied] lists the independences by which data can refute knowledge.
//
// For a class, CIDP gives the verdict. Its own formula conditions on nearly every variable,
// so the formula returned is derived on one member of the class, where it has
// small factors. It does not depend on the order of the nodes.
package identify
