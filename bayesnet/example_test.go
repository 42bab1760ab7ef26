package bayesnet_test

import (
	"fmt"
	"log"

	"github.com/dopag/dopag/bayesnet"
)

// A poor grade is evidence of low intelligence, but giving one changes nothing.
func Example() {
	net, err := bayesnet.Load("../configs/student.bif")
	if err != nil {
		log.Fatal(err)
	}
	intelligence, _ := net.Lookup("Intelligence")
	poor, _ := net.ParseAssignment("Grade=g3")
	seen, _ := net.Infer(bayesnet.Query{Outcome: intelligence, Given: poor})
	set, _ := net.Infer(bayesnet.Query{Outcome: intelligence, Do: poor})
	fmt.Printf("seen %.3f, set %.3f\n", seen.P, set.P)
	// Output: seen [0.921 0.079], set [0.700 0.300]
}

func ExampleNetwork_Factorisation() {
	net, err := bayesnet.Load("../configs/student.bif")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(net.Factorisation())
	fmt.Println(net.Parameters(), "parameters")
	for _, independence := range net.LocalIndependencies() {
		fmt.Println(independence.Text(net.Names()))
	}
	// Output:
	// P(Difficulty) P(Intelligence) P(Grade | Difficulty, Intelligence) P(SAT | Intelligence) P(Letter | Grade)
	// 15 parameters
	// Difficulty ⊥ Intelligence, SAT
	// Intelligence ⊥ Difficulty
	// Grade ⊥ SAT | Difficulty, Intelligence
	// SAT ⊥ Difficulty, Grade, Letter | Intelligence
	// Letter ⊥ Difficulty, Intelligence, SAT | Grade
}
