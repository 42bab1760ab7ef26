package knowledge_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dopag/dopag/pag/knowledge"
)

var tetradColumns = []string{"Age", "X1", "X2", "Y", "blood pressure", "a,b", "X*Y"}

func readTetrad(text string) (knowledge.Statements, error) {
	return knowledge.ReadTetrad(strings.NewReader(text), "k.txt", tetradColumns)
}

// describeTetrad writes tiers in brackets, bans as A/B and required pairs as A>B.
func describeTetrad(s knowledge.Statements) string {
	var parts []string
	for _, tier := range s.Tiers {
		parts = append(parts, fmt.Sprint(tier.Names(tetradColumns)))
	}
	for _, l := range s.NotDirectCauses {
		parts = append(parts, tetradColumns[l.From]+"/"+tetradColumns[l.To])
	}
	for _, l := range s.DirectCauses {
		parts = append(parts, tetradColumns[l.From]+">"+tetradColumns[l.To])
	}
	return strings.Join(parts, " ")
}

var tetradMeanings = map[string]string{
	"/knowledge\naddtemporal\n\nforbiddirect\n\nrequiredirect":                             "",
	"/knowledge\naddtemporal\n1* X1 X2\n2 Y\n\nforbiddirect\nAge Y\n\nrequiredirect\nX1 Y": "[X1 X2] [Y] Age/Y X1/X2 X2/X1 X1>Y",
	"\ufeffAddTemporal // in time\r\n10\tY // last\r\n0 Age\r\n2\r\n0 X1\r\n":              "[Age X1] [Y]",
	"addtemporal\n1- Age\n2 X1\n3- Y":                                                      "[Age] [X1] [Y] Age/Y",
	"addtemporal\n1*- X1 X2\n2 Age\n3 Y":                                                   "[X1 X2] [Age] [Y] X1/X2 X1/Y X2/X1 X2/Y",
	"addtemporal\n1* X1 X2\nrequiredirect\nX1 X2":                                          "[X1 X2] X2/X1 X1>X2",
	"addtemporal\n1 A*,*2\n2 X*Y a,b\n3 X1, Y":                                             "[Age X2] [a,b X*Y] [X1 Y]",
	"forbiddirect\nX* X1\nrequiredirect\nX2 X1":                                            "X*Y/X1 X2>X1",
	"forbiddengroup\nX1 X2\nY\n\nY\nAge\nrequiredgroup\nAge\nX1 X2":                        "X1/Y X2/Y Y/Age Age>X1 Age>X2",
	"forbiddirect\n\"blood pressure\" Y\nAge blood.pressure":                               "Age/blood pressure blood pressure/Y",
	"/knowledge comma\naddtemporal\n0  blood pressure, \"a,b\"\nrequiredirect\nAge, Y":     "[blood pressure a,b] Age>Y",
}

func TestReadTetrad(t *testing.T) {
	for text, want := range tetradMeanings {
		s, err := readTetrad(text)
		if got := describeTetrad(s); err != nil || got != want {
			t.Errorf("%q gives %q and the error %v, want %q", text, got, err, want)
		}
	}
}

func TestTetradBanAllowsHiddenCause(t *testing.T) {
	s, err := readTetrad("addtemporal\n1* X1 X2")
	if err != nil {
		t.Fatal(err)
	}
	k, err := knowledge.New(tetradColumns, s)
	if err != nil || !k.NotDirectCause(1, 2) || k.NotCause(1, 2) || k.Unconfounded(1, 2) {
		t.Errorf("a starred tier must ban direct causes and nothing else; error %v", err)
	}
}

func TestReadTetradRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"addtemporal\n1 Agee":                         `k.txt:2: there is no column "Agee"; did you mean "Age"?`,
		"addtemporal\n1 Z*":                           `k.txt:2: "Z*" matches no column`,
		"addtemporal\n1 X.":                           `k.txt:2: there is no column "X."`,
		"addtemporal\n1 X1\n2 X*":                     "k.txt:3: X1 is in two tiers",
		"addtemporal\nAge Y":                          `k.txt:2: "Age Y" is neither a tier`,
		"1 Age":                                       `k.txt:1: "1 Age" is no section`,
		"forbiddirect\nrequireddirect":                `did you mean "requiredirect"?`,
		"forbiddirect\nblood pressure Y":              "k.txt:2: forbiddirect takes two names",
		"forbiddirect\nY Y":                           "k.txt:2: Y is paired with itself",
		"forbiddengroup\nX1 X2\n\n":                   "k.txt:2: a group needs",
		"forbiddengroup\nX1\nrequiredgroup\nY":        "k.txt:3: a group needs",
		"requiredirect\nX1 Y\nforbiddirect\nX1 Y":     "k.txt:4: X1 --> Y is required above",
		"requiredirect\nX1 Y\nY X1":                   "k.txt: the statements require the cycle",
		"addtemporal\n1 Y\n2 X1\nrequiredirect\nX1 Y": "k.txt: X1 --> Y is required, but",
	} {
		if _, err := readTetrad(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives the error %v, want %q", text, err, want)
		}
	}
}

func FuzzReadTetrad(f *testing.F) {
	for text := range tetradMeanings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := readTetrad(text); err != nil && !strings.HasPrefix(err.Error(), "k.txt:") {
			t.Errorf("the error %q does not name the file", err)
		}
	})
}
