package config

import (
	"crypto/sha256"
	"fmt"
)

// Reference names a job file together with what was layered over it.
type Reference struct {
	Path       string            `json:"path"` // absolute
	SHA256     string            `json:"sha256"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Settings   map[string]string `json:"settings,omitempty"` // from flags and variables, by key, such as "discovery.alpha"
	Data       string            `json:"data,omitempty"`     // see [Overrides]
	Folder     string            `json:"folder,omitempty"`
}

func hash(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

func refer(path string, text []byte, o Overrides) (Reference, error) {
	r := Reference{path, hash(text), o.Parameters, map[string]string{}, o.Data, o.Folder}
	overrides, err := o.resolve()
	for _, setting := range overrides {
		r.Settings[setting.key] = setting.value
	}
	return r, err
}

// Load reads the file again, whatever this process's flags and variables are. It refuses a file that has changed.
func (r Reference) Load() (*File, error) {
	text, err := readFile(r.Path)
	if err != nil {
		return nil, err
	}
	if hash(text) != r.SHA256 {
		return nil, &Error{File: r.Path, Message: "the file has changed since the run started"}
	}
	return Parse(text, r.Path, Overrides{Parameters: r.Parameters, Data: r.Data, Folder: r.Folder, settings: r.Settings})
}
