package identify_test

import (
	"fmt"
	"log"

	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/identify/formula"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pag/knowledge"
)

func Example() {
	p, err := pag.Parse("Season o-> Offer; Segment o-> Offer; Offer --> Renewed; Segment --> Renewed")
	if err != nil {
		log.Fatal(err)
	}
	offer, _ := p.Lookup("Offer")
	renewed, _ := p.Lookup("Renewed")
	answer, err := identify.CIDP(p, identify.Query{Do: offer, Outcome: renewed})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(formula.Text(answer.Formula, p.Names()))
	for _, step := range answer.Steps {
		fmt.Printf("%*s%s\n", 2*step.Depth, "", step.Describe(p.Names()))
	}
	// Output:
	// Σ_{Segment} P(Renewed | Offer, Segment) P(Segment)
	// Only possible causes of the outcomes and conditions matter. The effect is a margin of Q[Segment, Renewed], where Q is the distribution when all other variables are set.
	// Take the factor Q[Segment, Renewed], which holds an outcome.
	//   Derive Q[Segment, Renewed].
	//     Divide out Offer: no hidden cause can link it to its possible effects.
	//     Sum out Season, which cannot cause what is wanted.
	//     What remains is Q[Segment, Renewed].
}

func ExampleClass_Suggest() {
	p, err := pag.Parse("Segment o-o Offer; Offer o-o Renewed")
	if err != nil {
		log.Fatal(err)
	}
	const offer, renewed = 1, 2
	k, err := knowledge.New(p.Names(), knowledge.Statements{Tiers: []pag.Set{pag.SetOf(offer), pag.SetOf(renewed)}})
	if err != nil {
		log.Fatal(err)
	}
	class, err := identify.NewClass(p, k)
	if err != nil {
		log.Fatal(err)
	}
	q := identify.Query{Do: pag.SetOf(offer), Outcome: pag.SetOf(renewed)}
	answer, err := class.Identify(q)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Obstruction.Message)
	for _, s := range class.Suggest(q) {
		fmt.Println(s.Message)
	}
	// Output:
	// The data cannot tell whether Offer causes Renewed, a hidden cause drives both, or each is partly true (Offer o-> Renewed).
	// If you know that Offer was assigned from Segment alone, declare it: there is then a formula, whatever the graph is.
	// If you know that Offer was assigned at random, declare it: there is then a formula, whatever the graph is.
	// If you know that Offer is not a cause of Segment, declare it: there is then a formula.
	// If you know that Offer is not a cause of Renewed, declare it: there is then no effect.
}

func ExampleDiagram() {
	names := []string{"Smoking", "Tar", "Cancer"}
	const smoking, tar, cancer = 0, 1, 2
	drawn := pag.NewDiagram(len(names))
	drawn.Add(pag.Edge{From: smoking, Marks: "-->", To: tar})
	drawn.Add(pag.Edge{From: tar, Marks: "-->", To: cancer})
	drawn.Add(pag.Edge{From: smoking, Marks: "<->", To: cancer})
	model, _ := identify.NewDiagram(names, drawn)
	answer, _ := model.Identify(identify.Query{Do: pag.SetOf(smoking), Outcome: pag.SetOf(cancer)})
	fmt.Println(formula.Text(answer.Formula, names))
	// Output: Σ_{Tar} P(Tar | Smoking) Σ_{Smoking'} P(Cancer | Smoking', Tar) P(Smoking')
}
