package suggest

import "testing"

func TestHint(t *testing.T) {
	known := []string{"Age", "Region", "X"}
	for typed, want := range map[string]string{
		"Agee":   `; did you mean "Age"?`,
		"REGION": `; did you mean "Region"?`,
		"Y":      `; choose from "Age", "Region", "X"`,
	} {
		if got := Hint(typed, known); got != want {
			t.Errorf("Hint(%q) = %q, want %q", typed, got, want)
		}
	}
}
