package config

import (
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/dopag/dopag/internal/suggest"
)

var reference = regexp.MustCompile(`\$*\$\{([^{}]*)\}`)

// substitute fills in each ${name}, and returns their values. It works on the parsed text,
// so a value can never change the job's structure.
func (s *source) substitute(root *yaml.Node, set map[string]string) (values map[string]string, err error) {
	p := parameters{source: s, values: map[string]string{}, used: map[string]bool{}, done: map[*yaml.Node]bool{}}
	declared := valueOf(root, "parameters")
	if declared != nil && declared.Kind != yaml.MappingNode && !isNull(declared) {
		return nil, s.want(declared, At("parameters"), "a mapping such as {date: 2026-12-31}")
	}
	for name, value := range entries(declared) {
		if value.Kind != yaml.ScalarNode {
			return nil, s.want(value, At("parameters", name.Value), "text")
		}
		if !isNull(value) {
			p.values[name.Value] = value.Value
		}
	}
	maps.Copy(p.values, set)
	for _, value := range entries(root) {
		if value != declared {
			p.fill(value)
		}
	}
	// A mistyped --set is the likely cause of an unset parameter, so it is reported first.
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if !p.used[name] {
			return nil, &Error{File: "--set " + name, Message: "the job never uses ${" + name + "}" + suggest.Hint(name, slices.Sorted(maps.Keys(p.used)))}
		}
	}
	if p.unset != nil {
		return nil, p.unset
	}
	for name := range entries(declared) {
		if !p.used[name.Value] {
			return nil, s.errorf(name, At("parameters"), "the job never uses ${%s}; use it or remove it", name.Value)
		}
	}
	return p.values, nil
}

type parameters struct {
	*source
	values map[string]string
	used   map[string]bool
	done   map[*yaml.Node]bool // an anchor's text is filled in once, however often it is used
	unset  error
}

func (p *parameters) fill(node *yaml.Node) {
	for _, child := range node.Content {
		p.fill(child)
	}
	if !reference.MatchString(node.Value) || p.done[node] {
		return
	}
	p.done[node] = true
	node.Value = reference.ReplaceAllStringFunc(node.Value, func(text string) string {
		if text[1] == '$' {
			return text[1:]
		}
		name := text[2 : len(text)-1]
		value, ok := p.values[name]
		if p.used[name] = true; !ok && p.unset == nil {
			p.unset = p.errorf(node, nil, "%s has no value; pass --set %s=VALUE, or give it a default under `parameters:`", text, name)
		}
		return value
	})
}
