package pag

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSeparationEqualsItsDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for range 100 {
		_, dag, hidden := randomDiagram(rng, 6)
		mag := Project(dag, hidden, Set{})
		for y := range mag.Nodes() {
			for x := range y {
				for _, z := range subsetsOf(mag.All().Without(x, y)) {
					if got := mag.Separated(SetOf(x), SetOf(y), z); got != separatedByPaths(mag, x, y, z) {
						t.Fatalf("%s: Separated(%d, %d, %v) = %v", mag, x, y, z.Nodes(), got)
					}
				}
				if mag.Adjacent(x, y) {
					continue
				}
				z := mag.Separator(x, y)
				for _, part := range subsetsOf(z) {
					if separatedByPaths(mag, x, y, part) != (part == z) {
						t.Fatalf("%s: %v is no minimal separator of %d and %d", mag, z.Nodes(), x, y)
					}
				}
			}
		}
	}
}

// An edge of a diagram's MAG that is visible has no hidden cause beside it.
func TestVisibleEdgesAreUnconfounded(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	visible := 0
	for range 1000 {
		d, _, _ := randomDiagram(rng, 7)
		class := Class(d.MAG(numbered(7)))
		for _, e := range class.Edges() {
			if class.Visible(e.From, e.To) {
				if visible++; d.Siblings[e.From].Has(e.To) {
					t.Fatalf("%s: %s is confounded", class, class.Describe(e.From, e.To))
				}
			}
		}
	}
	if visible < 100 {
		t.Errorf("only %d edges were visible", visible)
	}
}

// Figure 1b of Jaber, Zhang and Bareinboim (2019).
func TestSubgraphVocabulary(t *testing.T) {
	g := parse(t, "V1 o-> X; V2 o-> X; X --> V3; X --> V4; V3 o-o V4")
	whole, set := g.Within(g.All()), func(names ...string) Set { return lookup(t, g, names...) }
	for name, c := range map[string][2]Set{
		"pc-component through a collider": {whole.PCComponent(set("V1")), set("V1", "X", "V2")},
		"visible in the whole graph":      {g.Within(set("X", "V3")).PCComponent(set("X")), set("X")},
		"region":                          {whole.Region(set("V3")), set("V3", "V4")},
		"possible ancestors":              {whole.PossibleAncestors(set("V3")), g.All()},
		"possible descendants":            {whole.PossibleDescendants(set("X")), set("X", "V3", "V4")},
		"Pa*":                             {whole.PaStar(set("V3")), set("X", "V3")},
		"Ch*":                             {whole.ChStar(set("V1")), set("V1", "X")},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %v, want %v", name, c[0].Names(g.Names()), c[1].Names(g.Names()))
		}
	}
	if want := []Set{set("V1"), set("X"), set("V2"), set("V3", "V4")}; !slices.Equal(whole.Buckets(), want) {
		t.Errorf("buckets: got %v, want %v", whole.Buckets(), want)
	}
}

func TestSetAlgebra(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := rapid.SliceOf(rapid.Map(rapid.IntRange(0, 700), func(i int) Node { return Node(i) }))
		a, b := nodes.Draw(t, "a"), nodes.Draw(t, "b")
		s, u := SetOf(a...), SetOf(b...)
		common := SetOf(slices.DeleteFunc(slices.Clone(a), func(n Node) bool { return !slices.Contains(b, n) })...)
		if s.Union(u) != SetOf(append(a, b...)...) || s.Intersect(u) != common || s.Minus(u).Union(common) != s ||
			s.Minus(u).Meets(u) || s.SubsetOf(u) != (common == s) || s.Meets(u) == common.Empty() {
			t.Fatal("an operation disagrees with its definition")
		}
		slices.Sort(a)
		if a = slices.Compact(a); !slices.Equal(s.Nodes(), a) || s.Len() != len(a) {
			t.Fatalf("Nodes() = %v, want %v", s.Nodes(), a)
		}
	})
}
