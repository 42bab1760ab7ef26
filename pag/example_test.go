package pag_test

import (
	"fmt"

	"github.com/dopag/dopag/pag"
)

func Example() {
	dag, _ := pag.Parse("Price --> Visit; Mood --> Visit; Advert --> Visit; Mood --> Advert; Visit --> Sale")
	hidden, _ := dag.Lookup("Mood")
	fmt.Println(pag.Class(pag.Project(dag, hidden, pag.Set{})))
	// Output: Price o-> Visit; Advert o-> Visit; Visit --> Sale
}
