package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReferenceLoadsTheSameJobsElsewhere(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.yaml")
	save := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	save("data: {path: '${day}.csv'}")
	t.Setenv("DOPAG_ALPHA", "0.2")
	first, err := Load(path, Overrides{Parameters: map[string]string{"day": "mon"}, Environment: true})
	if err != nil {
		t.Fatal(err)
	}
	var sent Reference
	encoded, _ := json.Marshal(first.Reference)
	if err := json.Unmarshal(encoded, &sent); err != nil {
		t.Fatal(err)
	}
	t.Setenv("DOPAG_ALPHA", "0.3")
	again, err := sent.Load()
	if err != nil {
		t.Fatal(err)
	}
	if job := again.Jobs[0]; job.Discovery.Alpha != 0.2 || job.Data.Path != first.Jobs[0].Data.Path {
		t.Errorf("got %+v", job)
	}
	save("data: {path: 'other-${day}.csv'}")
	if _, err := sent.Load(); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("got %v", err)
	}
}
