package graphfile_test

import (
	"log"
	"os"
	"strings"

	"github.com/dopag/dopag/pag/graphfile"
)

// What data could tell of a diagram drawn in dagitty, as Tetrad's text.
func Example() {
	diagram, err := graphfile.Read(strings.NewReader("dag { A -> C -> D; B <-> C }"), "diagram.txt", "")
	if err != nil {
		log.Fatal(err)
	}
	class, err := diagram.PAG(graphfile.Auto)
	if err != nil {
		log.Fatal(err)
	}
	if err := graphfile.Write(os.Stdout, graphfile.File{Graph: class}, graphfile.Tetrad); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Graph Nodes:
	// A;C;D;B
	//
	// Graph Edges:
	// 1. A o-> C
	// 2. C --> D
	// 3. B o-> C
}
