package bayesnet_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dopag/dopag/bayesnet"
)

const lawn = `network lawn {
}
variable Rain { type discrete [ 2 ] { no, yes }; }
variable Hose { type discrete [ 3 ] { off, low, high }; }
variable Wet { type discrete [ 2 ] { no, yes }; }
probability ( Rain ) { table 0.8, 0.2; }
probability ( Hose ) { table 0.5, 0.3, 0.2; }
probability ( Wet | Rain, Hose ) {
  (no, off) 1, 0;
  (no, low) 0.6, 0.4;
  (no, high) 0.3, 0.7;
  (yes, off) 0.1, 0.9;
  (yes, low) 0.1, 0.9;
  (yes, high) 0.1, 0.9;
}
`

func read(text string) (*bayesnet.Network, error) {
	return bayesnet.ReadBIF(strings.NewReader(text), "lawn.bif")
}

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(lawn) }

var (
	lawnHead, _, _               = strings.Cut(lawn, "  (no, off)")
	lawnVariables, lawnTables, _ = strings.Cut(lawn, "probability")
	lawnSpellings                = map[string]string{
		"Windows":      "\ufeff" + edited("\n", "\r\n"),
		"no commas":    edited(",", "", "|", ""),
		"no spaces":    edited(", ", ",", " ( ", "(", " ) ", ")", " [ ", "[", " ] ", "]", " | ", "|", "\n", ""),
		"quotes":       edited("Rain", `"Rain"`, "yes", `"yes"`, "lawn", `"my lawn"`),
		"comments":     edited("0.6,", "0.6/* 0.5;\n} */,", "0.7;", `0.7;// it's "wet`),
		"properties":   edited("lawn {", `lawn { property url = http://example.com/{x};`, "}; }", `}; property "a; b"; property position = (1, 2) ; }`),
		"numbers":      edited("0.6", ".6", "0.4", "4E-1", "1, 0;", "1., 0.000;"),
		"default":      lawnHead + "(no, high) .3 .7; default .1 .9; (no, off) 1 0; (no, low) .6 .4; }",
		"table":        lawnHead + "table 1 .6 .3 .1 .1 .1  0 .4 .7 .9 .9 .9; }",
		"tables first": "probability" + lawnTables + lawnVariables,
	}
)

func TestBareNamesWithBrackets(t *testing.T) {
	net := must(read(edited("off", "(-inf, 0]", "low", "[0,20.5)", "high", "over 20 (l/min)", "Rain", "rain(mm)", "(no,", "( no,")))
	rain, hose, wet := net.Variables()[0], net.Variables()[1], net.Variables()[2]
	if rain.Name != "rain(mm)" || !slices.Equal(hose.Labels, []string{"(-inf, 0]", "[0,20.5)", "over 20 (l/min)"}) {
		t.Errorf("got %s and the levels %q", rain.Name, hose.Labels)
	}
	if want := must(read(lawn)).Variables()[2].Table; !slices.Equal(wet.Table, want) {
		t.Errorf("the table of Wet is %v, want %v", wet.Table, want)
	}
}

func TestSpellings(t *testing.T) {
	want := must(read(lawn)).Variables()
	if table := []float64{1, 0, .6, .4, .3, .7, .1, .9, .1, .9, .1, .9}; !slices.Equal(want[2].Table, table) {
		t.Fatalf("the table of Wet is %v, want %v", want[2].Table, table)
	}
	for name, text := range lawnSpellings {
		if net, err := read(text); err != nil || !reflect.DeepEqual(net.Variables(), want) {
			t.Errorf("%s: another network, or the error %v", name, err)
		}
	}
}

func TestUnquotedLabels(t *testing.T) {
	net := must(read(edited("off", "<7.5", "low", "very low", "high", "on/off")))
	if got := net.Labels(1); !slices.Equal(got, []string{"<7.5", "very low", "on/off"}) {
		t.Errorf("got the labels %q", got)
	}
}

func TestRounding(t *testing.T) {
	for row, accepted := range map[string]bool{
		"0.33, 0.33, 0.33": true, "0.3333333, 0.3333333, 0.3333333": true, "0.666, 0.333, 0": true, "0.17, 0.17, 0.67": true,
		"0.3, 0.3, 0.3": false, "0.33, 0.33, 0.32": false, "0.333, 0.333, 0.33": false, "50, 30, 20": false,
	} {
		net, err := read(edited("0.5, 0.3, 0.2", row))
		if (err == nil) != accepted {
			t.Errorf("%s: got the error %v", row, err)
		} else if accepted {
			if p := net.Variables()[1].Table; math.Abs(p[0]+p[1]+p[2]-1) > 1e-15 {
				t.Errorf("%s is read as %v", row, p)
			}
		}
	}
}

var lawnFaults = map[string]string{
	"1: the network has no variables":                    "network empty { }",
	"1: expected a BIF block":                            "Rain,Hose\nno,off\n",
	"1: this is not UTF-8":                               "PAR1\x00\xff",
	"10: the row (no, low) of Wet sums to 0.99":          edited("0.6, 0.4", "0.6, 0.39"),
	"10: the row (no, low) of Wet holds -0.4":            edited("0.6, 0.4", "1.4, -0.4"),
	"10: the row (no, low) of Wet holds NaN":             edited("0.6, 0.4", "NaN, 0.4"),
	"10: the row (no, low) of Wet has 3 probabilities":   edited("0.6, 0.4", "0.6, 0.4, 0"),
	"8: the row (no, low) of Wet is missing":             edited("(no, low) 0.6, 0.4;", ""),
	"10: the row (no, off) of Wet is already given":      edited("(no, low)", "(no, off)"),
	`10: Hose has no level "lo"; did you mean "low"`:     edited("(no, low)", "(no, lo)"),
	"10: the row names 1 levels":                         edited("(no, low)", "(no)"),
	`11: expected a probability or ";", but found "("`:   edited("0.4;", "0.4"),
	`8: no variable "rain" is declared; did you mean`:    edited("| Rain", "| rain"),
	"8: Wet has the parent Rain twice":                   edited("Rain, Hose", "Rain, Rain"),
	"8: not a legal DAG: it has the cycle Rain --> Wet":  edited("( Rain ) { table", "( Rain | Wet ) { default"),
	"8: not a legal DAG: it has the cycle Rain --> Hose": edited("( Rain ) { table", "( Rain | Wet ) { default", "( Hose ) { table", "( Hose | Rain ) { default", "Rain, Hose", "Hose", "(no, ", "(", "(yes, ", "//"),
	"6: not a legal DAG: it has the cycle Rain --> Rain": edited("( Rain ) { table", "( Rain | Rain ) { default"),
	"3: Rain has no probability block":                   edited("probability ( Rain )", "//"),
	"7: Rain already has a probability block, on line 6": edited("( Hose )", "( Rain )"),
	"5: Rain is declared twice":                          edited("variable Wet", "variable Rain"),
	"4: Hose is said to have 4 levels":                   edited("[ 3 ]", "[ 4 ]"),
	`4: Hose has the level "off" twice`:                  edited("off, low", "off, off"),
	`3: expected "discrete"`:                             edited("discrete", "continuous"),
	"6: the table of Rain has 1 probabilities":           edited("0.8, 0.2", "1"),
	"10: Wet already has a default row":                  edited("(no, off)", "default", "(no, low)", "default"),
	"4: a quote is not closed":                           edited("variable Hose", `variable "Hose`),
	"4: a comment is never closed":                       edited("variable Hose", "/*"),
	`14: expected "}", but found the end`:                strings.TrimSuffix(lawn, "}\n"),
}

func TestFaults(t *testing.T) {
	for want, text := range lawnFaults {
		_, err := read(text)
		wantError(t, err, "lawn.bif:"+want)
	}
}

func TestHugeTableIsRefused(t *testing.T) {
	var text, parents string
	for name := 'a'; name <= 'z'; name++ {
		text += "variable " + string(name) + " { type discrete [9] { 1 2 3 4 5 6 7 8 9 }; }"
		parents += " " + string(name)
	}
	_, err := read(text + "probability (" + parents + ") { default 1 0 0 0 0 0 0 0 0; }")
	wantError(t, err, "pass the limit")
}

func checkRoundTrip(t *testing.T, net *bayesnet.Network) {
	t.Helper()
	var text strings.Builder
	if err := net.WriteBIF(&text); err != nil {
		t.Fatal(err)
	}
	again, err := read(text.String())
	if err != nil {
		t.Fatalf("%v in\n%s", err, &text)
	}
	if !slices.EqualFunc(net.Variables(), again.Variables(), func(a, b bayesnet.Variable) bool {
		return a.Name == b.Name && slices.Equal(a.Labels, b.Labels) && slices.Equal(a.Parents, b.Parents) && slices.Equal(a.Table, b.Table)
	}) {
		t.Fatalf("another network is read from\n%s", &text)
	}
}

func TestRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	odd := []string{"a b", `"x"`, `a\`, "a,b", "//", "a/*b", "table", "property", "é", "{", " ", "=1+1"}
	for range 50 {
		variables := randomNetwork(rng, len(odd)).Variables()
		for i := range variables {
			variables[i].Name, variables[i].Labels = odd[i], odd[rng.IntN(len(odd)-2):][:len(variables[i].Labels)]
		}
		checkRoundTrip(t, must(bayesnet.New(variables)))
	}
}

func FuzzReadBIF(f *testing.F) {
	for _, texts := range []map[string]string{lawnSpellings, lawnFaults} {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if net, err := read(text); err != nil {
			wantError(t, err, "lawn.bif:")
		} else {
			checkRoundTrip(t, net)
		}
	})
}
