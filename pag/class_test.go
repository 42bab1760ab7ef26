package pag

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
)

// Every MAG on four nodes is grouped by its independencies. A PAG's mark must
// be the one that the whole group shares, or a circle if they differ.
func TestClassEqualsEnumeration(t *testing.T) {
	kinds := []Marks{"", "-->", "<--", "<->"}
	pairs := []Pair{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}
	groups := map[string][]*Graph{}
	for code := range 1 << (2 * len(pairs)) {
		g := New(numbered(4))
		for i, p := range pairs {
			if kind := kinds[code>>(2*i)&3]; kind != "" {
				g.Add(p.A, kind, p.B)
			}
		}
		if CheckMAG(g) == nil {
			key := independencies(g, 4, Set{})
			groups[key] = append(groups[key], g)
		}
	}
	for _, group := range groups {
		want := group[0].Clone()
		for _, member := range group {
			for a := range want.Nodes() {
				for _, b := range want.Neighbours(a) {
					if member.Mark(a, b) != want.Mark(a, b) {
						want.Add(a, "*-o", b)
					}
				}
			}
		}
		for _, member := range group {
			if got := Class(member); got.String() != want.String() {
				t.Fatalf("Class(%s) = %s, want %s", member, got, want)
			}
		}
	}
}

func TestProjectionsAndMembersKeepTheIndependencies(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	const n = 6
	for range 300 {
		d, dag, hidden := randomDiagram(rng, n)
		mag := Project(dag, hidden, Set{})
		if other := d.MAG(mag.Names()); other.String() != mag.String() {
			t.Fatalf("%s: the diagram's MAG is %s, the projection %s", dag, other, mag)
		}
		class := Class(mag)
		if err := errors.Join(CheckDAG(dag), CheckMAG(mag), CheckPAG(class)); err != nil {
			t.Fatalf("%s: %v", dag, err)
		}
		want := independencies(dag, n, Set{})
		if independencies(mag, n, Set{}) != want || independencies(Member(class, Node(rng.IntN(n))), n, Set{}) != want {
			t.Fatalf("%s: its MAG %s or a member of %s has other independencies", dag, mag, class)
		}
	}
}

func TestSelectionKeepsTheIndependencies(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	const n = 6
	for range 200 {
		_, dag, hidden := randomDiagram(rng, n+1)
		class := Class(Project(dag, hidden, SetOf(n)))
		if independencies(Member(class), n, Set{}) != independencies(dag, n, SetOf(n)) {
			t.Fatalf("%s given V%d: a member of %s has other independencies", dag, n, class)
		}
	}
}

func TestEveryRuleIsUsedAndSound(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	used := map[Rule]bool{}
	for i := range 6000 {
		_, dag, hidden := randomDiagram(rng, 8)
		mag := Project(dag, hidden, []Set{{}, SetOf(6, 7)}[i%2])
		for _, o := range OrientClass(mag).Trace {
			if used[o.Rule] = true; mag.Mark(o.Other, o.At) != o.Mark {
				t.Fatalf("%s: %s put a wrong %s at %s", mag, o.Rule, o.Mark, mag.Name(o.At))
			}
		}
	}
	for _, rule := range []Rule{R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, R10} {
		if !used[rule] {
			t.Errorf("%s was never used", rule)
		}
	}
}

func TestIllegalPAGsSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		"A --> B; B --> C; C --> A":                   "the cycle A --> B --> C --> A",
		"A --> B; B --> C; A <-> C":                   "almost directed cycle A --> B --> C <-> A",
		"A <-> B; B <-> C; C <-> D; B --> D; C --> A": "inducing path A <-> B <-> C <-> D",
		"A --> B":                            "A --> B where its adjacencies and colliders give A o-o B",
		"A o-> C; B o-> C; C o-o D":          "C o-o D where",
		"A o-o B; B o-o C; C o-o D; D o-o A": "where its adjacencies",
		"A --- B; B --- C; C --- D; D --- A; E o-> A; F o-> A": "an arrowhead meets an undirected edge",
	} {
		var illegal *IllegalError
		if err := CheckPAG(parse(t, text)); !errors.As(err, &illegal) || !strings.Contains(err.Error(), want) {
			t.Errorf("CheckPAG(%s) = %v, want %q", text, err, want)
		}
	}
}
