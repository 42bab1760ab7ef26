package parallel

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheLowestFailureWins(t *testing.T) {
	for range 100 {
		err := For(t.Context(), 4, 100, func(_, i int) error {
			if i >= 10 {
				return fmt.Errorf("piece %d", i)
			}
			return nil
		})
		if err == nil || err.Error() != "piece 10" {
			t.Fatalf("got %v", err)
		}
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.HasPrefix(cause, "broken") {
			t.Errorf("recovered %q", cause)
		}
	}()
	_ = For(t.Context(), 2, 10, func(_, _ int) error { panic("broken") })
}
