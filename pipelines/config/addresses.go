package config

import "github.com/dopag/dopag/internal/storage"

// checkAddresses refuses a URL that cannot be read, before any message quotes it: it may hold a secret.
func (j Job) checkAddresses() error {
	for _, path := range j.Inputs() {
		if err := storage.Check(path); err != nil {
			return j.Errorf(j.Find(nil, path), "%v", err)
		}
	}
	for _, path := range []string{j.Graph.Path, j.Knowledge.File, j.Knowledge.Diagram.Path} {
		if storage.InBucket(path) {
			return j.Errorf(j.Find(nil, path), "only tables are read from a bucket; keep this file beside the job")
		}
	}
	return nil
}
