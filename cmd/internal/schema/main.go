// Command schema writes the JSON Schemas of a job and of a result from their Go types,
// with the types' comments as descriptions, and the Python package's types from those. Run it from the root of the repository:
//
//	go run ./cmd/internal/schema
package main

import (
	"encoding/json"
	"iter"
	"log"
	"os"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"
)

const module = "github.com/dopag/dopag"

func main() {
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for path, text := range files {
		if err := os.WriteFile(path, text, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the text of each file, by its path.
func generate() (map[string][]byte, error) {
	base := jsonschema.Reflector{Anonymous: true, ExpandedStruct: true}
	for _, dir := range []string{"pipelines/config", "pipelines/result", "dataset"} {
		if err := base.AddGoComments(module, dir); err != nil {
			return nil, err
		}
	}
	for name, comment := range base.CommentMap {
		base.CommentMap[name] = strings.ReplaceAll(comment, "\n", " ")
	}
	files := map[string][]byte{}
	for name, schema := range map[string]*jsonschema.Schema{"job": jobSchema(base), "result": resultSchema(base)} {
		text, err := json.MarshalIndent(schema, "", "  ")
		if err != nil {
			return nil, err
		}
		files["docs/"+name+".schema.json"] = append(text, '\n')
		files["python/src/dopag/types/"+name+".py"] = pythonTypes(name, schema)
	}
	return files, nil
}

// A property is a field of a struct, with the schema of the object that has it.
type property struct {
	reflect.StructField
	key    string
	object *jsonschema.Schema
}

func (p property) schema() *jsonschema.Schema { return p.object.Properties.Value(p.key) }

// replace gives the property another schema, and keeps its description.
func (p property) replace(s *jsonschema.Schema) {
	old := p.schema()
	s.Description, old.Description = old.Description, ""
	p.object.Properties.Set(p.key, s)
}

// reflectAll returns the schema of root, and every property of every struct under it.
func reflectAll(r jsonschema.Reflector, root reflect.Type, fixed map[reflect.Type]jsonschema.Schema) (*jsonschema.Schema, iter.Seq[property]) {
	var structs []reflect.Type
	// Types of two packages may share a name.
	r.Namer = func(t reflect.Type) string {
		if t.Kind() == reflect.String {
			return t.String()
		}
		return t.Name()
	}
	r.Mapper = func(t reflect.Type) *jsonschema.Schema {
		if s, ok := fixed[t]; ok {
			return &s
		}
		if t.Kind() == reflect.Struct {
			structs = append(structs, t)
		}
		return nil
	}
	schema := r.ReflectFromType(root)
	return schema, func(yield func(property) bool) {
		for _, t := range structs {
			object := schema.Definitions[t.Name()]
			if t == root {
				object = schema
			}
			for _, f := range reflect.VisibleFields(t) {
				key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
				if p := (property{f, key, object}); p.schema() != nil && !yield(p) {
					return
				}
			}
		}
	}
}

func anyOf(choices ...*jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: choices}
}

func ofType(name string) *jsonschema.Schema { return &jsonschema.Schema{Type: name} }

func ref(name string) *jsonschema.Schema { return &jsonschema.Schema{Ref: "#/$defs/" + name} }

func enum[T ~string](values ...T) (s jsonschema.Schema) {
	for _, value := range values {
		s.Enum = append(s.Enum, value)
	}
	return s
}
