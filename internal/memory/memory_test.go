package memory

import (
	"errors"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	if err := Check(2*small, "a few rows need"); err != nil {
		t.Error(err)
	}
	short, ok := errors.AsType[*Error](Check(1<<60, "%d rows need", 5))
	if !ok || !strings.Contains(short.Error(), "5 rows need at least 1.0 EiB") {
		t.Errorf("got %v", short)
	}
}
