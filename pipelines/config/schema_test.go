package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func schema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	s, err := jsonschema.NewCompiler().Compile("../../docs/job.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func manual(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// object follows references, lists, maps and alternatives to the schema that has keys.
func object(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil || s.Properties != nil {
		return s
	}
	values, _ := s.AdditionalProperties.(*jsonschema.Schema)
	for _, next := range append([]*jsonschema.Schema{s.Ref, s.Items2020, values}, s.AnyOf...) {
		if found := object(next); found != nil {
			return found
		}
	}
	return nil
}

func TestSchemaAndManualHaveEveryKey(t *testing.T) {
	reference := manual(t, "jobs.md")
	var compare func(key string, typ reflect.Type, s *jsonschema.Schema)
	compare = func(key string, typ reflect.Type, s *jsonschema.Schema) {
		for slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map, reflect.Pointer}, typ.Kind()) {
			typ = typ.Elem()
		}
		if typ.Kind() != reflect.Struct || typ.NumField() == 0 || typ == reflect.TypeFor[Utility]() {
			return
		}
		fields, names := fieldsOf(typ)
		if key == "" {
			fields = fields[1:] // only the entries of `jobs:` have a name
			names = names[1:]
		}
		s = object(s)
		if got := slices.Sorted(maps.Keys(s.Properties)); !slices.Equal(got, slices.Sorted(slices.Values(names))) {
			t.Fatalf("%s: the schema has %v, and a job %v", key, got, names)
		}
		for _, f := range fields {
			if f.required != slices.Contains(s.Required, f.name) {
				t.Errorf("%s.%s: the schema and the job differ on whether it is required", key, f.name)
			}
			if !regexp.MustCompile("`" + f.name + "`|\\b" + f.name + ":").MatchString(reference) {
				t.Errorf("%s.%s is not in docs/jobs.md", key, f.name)
			}
			compare(key+"."+f.name, f.Type, s.Properties[f.name])
		}
	}
	compare("", reflect.TypeFor[document](), schema(t))
	compare("jobs", reflect.TypeFor[Job](), schema(t).Properties["jobs"])
}

func TestSchemaHasTheDefaults(t *testing.T) {
	root, reference := schema(t), manual(t, "jobs.md")
	for _, setting := range settings {
		if !strings.Contains(reference, "`--"+setting.flag+"`") {
			t.Errorf("--%s is not in docs/jobs.md", setting.flag)
		}
		s := root
		for name := range strings.SplitSeq(setting.key, ".") {
			if s = s.Properties[name]; s.Ref != nil && s.Description == "" {
				s = s.Ref
			}
		}
		switch want := setting.in(Default()); {
		case s.Default != nil:
			equal(t, fmt.Sprint(setting.key, *s.Default), fmt.Sprint(setting.key, want.Interface()))
		case !want.IsZero():
			t.Errorf("the schema lacks the default of %s", setting.key)
		}
	}
}

func TestSchemaJudgesJobsAsLoadDoes(t *testing.T) {
	s := schema(t)
	validate := func(text string) error {
		var tree any
		if err := yaml.Unmarshal([]byte(text), &tree); err != nil {
			t.Fatal(err)
		}
		encoded, err := json.Marshal(tree)
		if err != nil {
			t.Fatal(err)
		}
		tree, _ = jsonschema.UnmarshalJSON(strings.NewReader(string(encoded)))
		return s.Validate(tree)
	}
	good := []string{everything}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual(t, "jobs.md"), -1) {
		if !strings.Contains(block[1], "data:") {
			block[1] += data
		}
		good = append(good, block[1])
	}
	for _, text := range good {
		parse(t, text, Overrides{})
		if err := validate(text); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
	for _, text := range []string{
		"seed: 1", data + "querys: []", data + "seed: 1.7", data + "discovery: {alpha: 5}", data + "discovery: {test: chisq}",
		data + "knowledge: {not_causes: [A, B]}", data + "policies: [{action: X, outcome: Y, utility: numeric}]",
	} {
		if _, err := Parse([]byte(text), "job.yaml", Overrides{}); err == nil || validate(text) == nil {
			t.Errorf("%s\nis accepted by Parse or by the schema", text)
		}
	}
}
