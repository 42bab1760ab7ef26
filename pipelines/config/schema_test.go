package config

import (
	"encoding/json"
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

func TestManualHasEveryKeyAndFlag(t *testing.T) {
	reference := manual(t, "jobs.md")
	var find func(key string, typ reflect.Type)
	find = func(key string, typ reflect.Type) {
		for slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map, reflect.Pointer}, typ.Kind()) {
			typ = typ.Elem()
		}
		if typ.Kind() != reflect.Struct || typ == reflect.TypeFor[Utility]() {
			return
		}
		fields, _ := fieldsOf(typ)
		for _, f := range fields {
			if !regexp.MustCompile("`" + f.name + "`|\\b" + f.name + ":").MatchString(reference) {
				t.Errorf("%s.%s is not in docs/jobs.md", key, f.name)
			}
			find(key+"."+f.name, f.Type)
		}
	}
	find("", reflect.TypeFor[document]())
	for _, setting := range settings {
		if !strings.Contains(reference, "`--"+setting.flag+"`") {
			t.Errorf("--%s is not in docs/jobs.md", setting.flag)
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
	good := []string{everything, logs}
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
