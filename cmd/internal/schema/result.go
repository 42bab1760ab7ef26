package main

import (
	"reflect"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/result"
)

func resultSchema(r jsonschema.Reflector) *jsonschema.Schema {
	r.AllowAdditionalProperties = true
	schema, properties := reflectAll(r, reflect.TypeFor[result.Result](), map[reflect.Type]jsonschema.Schema{
		reflect.TypeFor[result.Status](): enum(result.Identified, result.Uncertain, result.NotIdentified),
		reflect.TypeFor[pag.Marks]():     {Type: "string", Pattern: "^([-<o]-[->o])?$"},
		reflect.TypeFor[dataset.Bound](): *anyOf(ofType("number"), ofType("string")),
	})
	for p := range properties {
		switch {
		case p.Type.Kind() == reflect.Pointer && slices.Contains(p.object.Required, p.key):
			p.replace(anyOf(p.schema(), ofType("null")))
		case p.Type.Kind() == reflect.Slice && p.Type.Elem().Kind() == reflect.Pointer:
			p.schema().Items = anyOf(p.schema().Items, ofType("null"))
		}
	}
	schema.Definitions["Condition"] = anyOf(&jsonschema.Schema{Type: "array", Items: ofType("string")}, schema.Definitions["Condition"])
	schema.Properties.Value("format").Const = result.Format
	schema.Title, schema.Description = "dopag result.json", "Everything that one job found. Later releases may add keys."
	return schema
}
