package result

import "fmt"

// PValue writes a p-value as a message quotes it, such as "p = 0.031".
func PValue(p float64) string {
	if p < 1e-15 {
		return "p < 1e-15"
	}
	return fmt.Sprintf("p = %.2g", p)
}
