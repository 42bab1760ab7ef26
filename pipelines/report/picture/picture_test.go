package picture

import (
	"encoding/xml"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dopag/dopag/pag"
)

type drawing struct {
	Groups []struct {
		Title   string `xml:"title"`
		Text    string `xml:"text"`
		Circles []struct {
			Y float64 `xml:"cy,attr"`
		} `xml:"circle"`
		Arrows []struct {
			Points string `xml:"points,attr"`
		} `xml:"polygon"`
		Frame struct {
			Y float64 `xml:"y,attr"`
		} `xml:"rect"`
	} `xml:"g"`
}

func read(t *testing.T, g Graph) (d drawing) {
	t.Helper()
	p, err := Draw(g)
	if err == nil {
		err = xml.Unmarshal([]byte(p.SVG), &d)
	}
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestEachMarkIsAtItsOwnEnd(t *testing.T) {
	for _, left := range "o<-" {
		for _, right := range "o>-" {
			marks := string(left) + "-" + string(right)
			d := read(t, Graph{[]Node{{Name: "A"}, {Name: "B"}}, []Edge{{Edge: pag.Edge{From: 0, Marks: pag.Marks(marks), To: 1}}}})
			edge, a, b := d.Groups[0], d.Groups[1].Frame.Y+15, d.Groups[2].Frame.Y+15
			seen := []byte("---")
			put := func(y float64, atA, atB byte) {
				if math.Abs(y-a) < math.Abs(y-b) {
					seen[0] = atA
				} else {
					seen[2] = atB
				}
			}
			for _, c := range edge.Circles {
				put(c.Y, 'o', 'o')
			}
			for _, arrow := range edge.Arrows {
				var x, y float64
				if _, err := fmt.Sscanf(arrow.Points, "%f,%f", &x, &y); err != nil || min(math.Abs(y-a), math.Abs(y-b)) != 15 {
					t.Errorf("%s: the arrow %s touches no node", marks, arrow.Points)
				}
				put(y, '<', '>')
			}
			if string(seen) != marks || left == '<' && right != '>' && a < b || right == '>' && left != '<' && a > b {
				t.Errorf("%s is drawn as %s, with A at %v and B at %v", marks, seen, a, b)
			}
		}
	}
}

func TestNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		`<i>a</i>`: `<i>a</i>`, `"x"&amp;`: `"x"&amp;`, "a\x00\xff\uffff": "a\ufffd\ufffd\ufffd", "": "",
		strings.Repeat("é", 50) + "7": strings.Repeat("é", 14) + "…" + strings.Repeat("é", 13) + "7",
	} {
		if got := read(t, Graph{Nodes: []Node{{Name: name}}}).Groups[0].Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func randomGraph(random *rand.Rand, nodes, edges int) (g Graph) {
	for range nodes {
		g.Nodes = append(g.Nodes, Node{Name: strings.Repeat("x", 1+random.IntN(20))})
	}
	kinds := []pag.Marks{"-->", "<--", "o->", "o-o", "<->"}
	for joined := map[pag.Pair]bool{}; len(g.Edges) < edges; {
		if a, b := pag.Node(random.IntN(nodes)), pag.Node(random.IntN(nodes)); a != b && !joined[pag.PairOf(a, b)] {
			joined[pag.PairOf(a, b)] = true
			g.Edges = append(g.Edges, Edge{Edge: pag.Edge{From: a, Marks: kinds[random.IntN(len(kinds))], To: b}})
		}
	}
	return g
}

// The random graphs have cycles too, as a file may.
func TestMarksStayApartAndEdgesAvoidNodes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 70 {
		n := 4 + trial
		g := randomGraph(random, n, n*3/2)
		// In a diagram, a pair can have an arrow and a hidden cause.
		g.Edges = append(g.Edges, Edge{Edge: pag.Edge{From: g.Edges[0].From, Marks: "<->", To: g.Edges[0].To}})
		l, err := arrange(g)
		if err != nil {
			t.Fatal(err)
		}
		var tips []point
		for _, r := range l.routes {
			tips = append(tips, r.points[0], r.points[len(r.points)-1])
			for i := 1; i < len(r.points)-1; i += 2 {
				for step := range 11 {
					p := bezier(r.swerve(i), float64(step)/10)
					if !(p.x > 0 && p.y > 0 && p.x < l.size.x && p.y < l.size.y) {
						t.Fatalf("%d nodes: an edge leaves the picture at %v", n, p)
					}
					for _, b := range l.boxes {
						if math.Abs(p.x-b.centre.x) < b.size.x/2 && math.Abs(p.y-b.centre.y) < b.size.y/2 {
							t.Fatalf("%d nodes: an edge crosses a node at %v", n, p)
						}
					}
				}
			}
		}
		for i, p := range tips {
			for _, q := range tips[:i] {
				if math.Hypot(p.x-q.x, p.y-q.y) < markLength {
					t.Fatalf("%d nodes: two marks meet at %v", n, p)
				}
			}
		}
	}
}

func TestTooLargeAGraphIsRefused(t *testing.T) {
	if _, err := Draw(Graph{Nodes: make([]Node, mostNodes+1)}); err == nil || !strings.Contains(err.Error(), "at most") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkDraw(b *testing.B) {
	for _, size := range [][2]int{{10, 16}, {23, 250}, {60, 250}, {200, 250}, {56, mostEdges}, {300, mostEdges}, {mostNodes, mostEdges}} {
		b.Run(fmt.Sprint(size[0], " nodes ", size[1], " edges"), func(b *testing.B) {
			g := randomGraph(rand.New(rand.NewPCG(1, 2)), size[0], size[1])
			for b.Loop() {
				if _, err := Draw(g); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
