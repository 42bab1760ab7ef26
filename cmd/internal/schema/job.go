package main

import (
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/dopag/dopag/citest"
	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/discovery"
	"github.com/dopag/dopag/pag/graphfile"
	"github.com/dopag/dopag/pipelines/config"
)

func jobSchema(r jsonschema.Reflector) *jsonschema.Schema {
	r.RequiredFromJSONSchemaTags = true
	schema, properties := reflectAll(r, reflect.TypeFor[config.Job](), map[reflect.Type]jsonschema.Schema{
		reflect.TypeFor[dataset.MissingPolicy]():  enum(dataset.DropMissing, dataset.MissingAsLevel, dataset.RefuseMissing),
		reflect.TypeFor[citest.Statistic]():       enum(citest.ChiSquared, citest.GSquared),
		reflect.TypeFor[discovery.ColliderRule](): enum(discovery.MaxP, discovery.Stored, discovery.Conservative, discovery.Majority),
		reflect.TypeFor[graphfile.Format]():       enum(graphfile.Formats()...),
		reflect.TypeFor[graphfile.Kind]():         enum(graphfile.Auto, graphfile.PAG, graphfile.MAG, graphfile.DAG),
		reflect.TypeFor[config.Estimator]():       enum(config.AutoEstimator, config.PlugIn, config.DoublyRobust),
		reflect.TypeFor[config.Utility]():         *anyOf(&jsonschema.Schema{Const: "numeric"}, mapOf(loosen(ofType("number")))),
		reflect.TypeFor[config.Choice]():          *anyOf(ref("text"), mapOf(loosen(ofType("number")))),
	})
	shorthands := map[*jsonschema.Schema]*jsonschema.Schema{} // of objects, as in `graph: pag.txt`
	for p := range properties {
		options := p.Tag.Get("job")
		if options == "-" {
			p.object.Properties.Delete(p.key)
			continue
		}
		if p.replace(loosen(p.schema())); strings.Contains(options, "required") {
			p.object.Required = append(p.object.Required, p.key)
		}
		if strings.Contains(options, "short") {
			shorthands[p.object] = p.schema()
		}
	}
	defs := schema.Definitions
	setDefaults(schema, defs, reflect.ValueOf(config.Default()))
	data := defs["Data"].Properties
	data.Value("path").Ref = ref("texts").Ref
	cost := defs["Policy"].Properties.Value("cost")
	*cost = jsonschema.Schema{Description: cost.Description, AnyOf: []*jsonschema.Schema{ofType("string"), mapOf(cost.AdditionalProperties)}}
	shorthands[defs["Condition"]], shorthands[defs["Diagram"]] = ref("texts"), ref("texts")
	for name, object := range defs {
		if short, ok := shorthands[object]; ok {
			defs[name] = anyOf(short, object)
		}
	}
	for _, way := range []string{"rules", "table", "best"} {
		defs["Policy"].OneOf = append(defs["Policy"].OneOf, &jsonschema.Schema{Required: []string{way}})
	}
	defs["Link"].Items = ref("text")
	defs["text"] = anyOf(ofType("string"), ofType("number"), ofType("boolean"), ofType("null"))
	defs["texts"] = anyOf(ref("text"), &jsonschema.Schema{Type: "array", Items: ref("text")})
	defs["parameter"] = &jsonschema.Schema{Type: "string", Pattern: `\$\{[^{}]+\}`}
	addFileKeys(schema)
	return schema
}

// loosen allows what a job file does: a label that looks like a number, a lone name for a list, and a ${parameter} for any scalar.
func loosen(s *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case s.Type == "string":
		return ref("text")
	case s.Type == "array" && s.Items.Type == "string":
		return ref("texts")
	case s.Type == "array":
		return &jsonschema.Schema{Type: s.Type, Items: loosen(s.Items)}
	case s.Type == "object":
		return mapOf(loosen(s.AdditionalProperties))
	case s.Enum != nil || slices.Contains([]string{"number", "integer", "boolean"}, s.Type):
		return anyOf(s, ref("parameter"))
	}
	return &jsonschema.Schema{Ref: s.Ref, AnyOf: s.AnyOf}
}

func mapOf(values *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", AdditionalProperties: values}
}

func setDefaults(object *jsonschema.Schema, defs jsonschema.Definitions, defaults reflect.Value) {
	for f, value := range defaults.Fields() {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch s := object.Properties.Value(key); {
		case s == nil:
		case value.Kind() == reflect.Struct:
			setDefaults(defs[f.Type.Name()], defs, value)
		case !value.IsZero() || value.Kind() == reflect.Bool:
			s.Default = value.Interface()
		}
	}
}

// addFileKeys turns the schema of a job into that of a file, whose `jobs:` share the keys of the top level.
func addFileKeys(file *jsonschema.Schema) {
	entry := &jsonschema.Schema{Type: "object", Properties: file.Properties, AdditionalProperties: jsonschema.FalseSchema}
	file.Title, file.Description, file.Properties = "dopag job file", "", jsonschema.NewProperties()
	file.Properties.Set("format", &jsonschema.Schema{Const: config.Format})
	file.Properties.Set("parameters", &jsonschema.Schema{Description: "Defaults for ${name}, which --set replaces.", Type: "object", AdditionalProperties: ref("text")})
	for key, s := range entry.Properties.FromOldest() {
		if key != "name" {
			file.Properties.Set(key, s)
		}
	}
	file.Properties.Set("jobs", &jsonschema.Schema{Description: "Several jobs, which share the keys of the top level.", Type: "array", Items: entry, MinItems: new(uint64(1))})
	withPath := jsonschema.NewProperties()
	withPath.Set("data", &jsonschema.Schema{Required: []string{"path"}})
	file.AnyOf = []*jsonschema.Schema{{Required: []string{"jobs"}}, {Required: []string{"data"}, Properties: withPath}}
}
