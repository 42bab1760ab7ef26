// Accuracy measures how often dopag's answers are right, on models whose effects are known.
//
//	go run ./cmd/internal/accuracy                   # the table in docs/methods.md
//	go run ./cmd/internal/accuracy -check            # three of its lines, which fails if their figures are off
//	go run ./cmd/internal/accuracy -rows 50000 *.bif # the same for networks, with two common causes hidden
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/dopag/dopag/bayesnet"
	"github.com/dopag/dopag/bayesnet/synth"
	"github.com/dopag/dopag/pag"
)

// study is one line of the table.
type study struct {
	name   string
	rows   int
	models int
	draw   func(*rand.Rand) model
}

func main() {
	seed := flag.Uint64("seed", 1, "the seed of the models and samples")
	models := flag.Int("models", 150, "models in a line of 8 variables; larger ones get fewer")
	rows := flag.Int("rows", 50_000, "rows drawn from each network file")
	only := flag.String("only", "", "run the lines whose name and rows match this pattern, such as 'sparse 20000$'")
	check := flag.Bool("check", false, "run only the lines that have limits, and fail if one is outside them")
	flag.Parse()
	log.SetFlags(0)
	pattern, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	studies := families(*models)
	if flag.NArg() > 0 {
		if studies, err = networks(flag.Args(), *rows, max(*models/75, 1)); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(heading)
	for _, s := range studies {
		line := fmt.Sprint(s.name, " ", s.rows)
		limits, limited := checked[line]
		if !pattern.MatchString(line) || *check && !limited {
			continue
		}
		scores, err := s.run(context.Background(), *seed)
		if err != nil {
			log.Fatal(err)
		}
		sum := summarise(scores)
		if fmt.Printf("| %s | %d | %s |\n", s.name, s.rows, sum); *check {
			if err := limits.check(sum); err != nil {
				log.Fatalf("%s: %v", line, err)
			}
		}
	}
}

func families(models int) []study {
	var studies []study
	add := func(name string, spec synth.Spec, numeric bool, rows ...int) {
		for _, n := range rows {
			studies = append(studies, study{name, n, max(models*8/spec.Observed, 1), func(rng *rand.Rand) model {
				drawn := spec
				drawn.Hidden = cmp.Or(spec.Hidden, (1+rng.IntN(2))*spec.Observed/8)
				m := synth.Random(rng, drawn)
				if numeric {
					return newLinear(rng, m)
				}
				return discrete{m}
			}})
		}
	}
	add("sparse", synth.Spec{Observed: 8}, false, 2_000, 20_000, 200_000)
	add("dense", synth.Spec{Observed: 8, Hidden: 1, Family: synth.Dense}, false, 5_000, 50_000)
	add("numeric", synth.Spec{Observed: 8}, true, 2_000, 20_000)
	add("Dirichlet", synth.Spec{Observed: 8, Family: synth.Dirichlet}, false, 2_000, 20_000)
	add("weak effects", synth.Spec{Observed: 8, Family: synth.Weak}, false, 20_000, 200_000)
	add("3 to 5 levels", synth.Spec{Observed: 8, Levels: []int{3, 4, 5}}, false, 20_000)
	add("24 variables", synth.Spec{Observed: 24}, false, 20_000)
	return studies
}

func networks(paths []string, rows, models int) ([]study, error) {
	var studies []study
	for _, path := range paths {
		net, err := bayesnet.Load(path)
		if err != nil {
			return nil, err
		}
		dag := synth.Hide(net, pag.Set{}).DAG()
		var causes []pag.Node
		for n := range dag.Nodes() {
			if len(slices.Collect(dag.Each(n, "-->"))) > 1 {
				causes = append(causes, n)
			}
		}
		studies = append(studies, study{filepath.Base(path), rows, models, func(rng *rand.Rand) model {
			var hidden pag.Set
			for _, i := range rng.Perm(len(causes))[:min(len(causes), 2, dag.Len()/8)] {
				hidden = hidden.With(causes[i])
			}
			return discrete{synth.Hide(net, hidden)}
		}})
	}
	return studies, nil
}
