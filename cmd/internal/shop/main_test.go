package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheTablesAreCurrent(t *testing.T) {
	for name, want := range tables() {
		if got, err := os.ReadFile(filepath.Join("../../../configs/shop", name)); err != nil || string(got) != want {
			t.Errorf("%s is not what the program writes (%v); run `go run ./cmd/internal/shop configs/shop`", name, err)
		}
	}
}
