package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// maxValues stops aliases of aliases from filling the memory.
const maxValues = 5_000_000

var (
	syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	jsonEscape  = regexp.MustCompile(`\\[\\/]|(?i:\\ud[89ab]..\\ud[c-f]..)`)
)

// parse returns the document as a plain tree, without aliases or merge keys.
func (s *source) parse(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(unescapeJSON(text)))
	var document, further yaml.Node
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, &Error{File: s.file, Message: "the file is empty; `dopag init DATA` writes a job to start from"}
	}
	if err == nil {
		err = decoder.Decode(&further)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, s.syntax(err, text)
	}
	if len(further.Content) > 0 && !isNull(further.Content[0]) {
		return nil, s.errorf(&further, nil, "a second document starts here; list several jobs under `jobs:`")
	}
	r := resolver{s, map[*yaml.Node]int{}}
	return r.resolve(document.Content[0])
}

func (s *source) syntax(err error, text []byte) error {
	e := &Error{File: s.file, Message: err.Error()}
	if parts := syntaxError.FindStringSubmatch(e.Message); parts != nil {
		e.Line, _ = strconv.Atoi(parts[1])
		e.Message = parts[2]
	}
	e.Message = "not valid YAML: " + e.Message + "; indent with spaces, and quote text that holds any of : # , [ ] { } * & ! % @ >"
	if at := bytes.Index(text, []byte("\u00a0")); at >= 0 {
		e.Message += fmt.Sprintf("; line %d has a no-break space, which YAML takes for text", 1+bytes.Count(text[:at], []byte("\n")))
	}
	return e
}

// unescapeJSON spells out the escapes that JSON has and the YAML parser lacks: \/ and surrogate pairs.
func unescapeJSON(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\`)) || !json.Valid(text) {
		return text
	}
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		var char string
		if err := json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &char); err != nil || char == `\` {
			return escape
		}
		return []byte(char)
	})
}

type resolver struct {
	*source
	sizes map[*yaml.Node]int // of the lists and mappings; 0 while one is being resolved
}

func (r resolver) resolve(node *yaml.Node) (*yaml.Node, error) {
	use := node
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		return nil, r.errorf(use, nil, "%s is a YAML tag; quote text that starts with !", node.Tag)
	}
	if node.Kind == yaml.ScalarNode {
		return node, nil
	}
	if size, seen := r.sizes[node]; seen {
		if size == 0 {
			return nil, r.errorf(use, nil, "the alias *%s lies inside its own anchor", node.Anchor)
		}
		return node, nil
	}
	r.sizes[node] = 0
	size := 1
	for i, child := range node.Content {
		var err error
		if node.Content[i], err = r.resolve(child); err != nil {
			return nil, err
		}
		size += max(1, r.sizes[node.Content[i]])
	}
	if r.sizes[node] = size; size > maxValues {
		return nil, r.errorf(use, nil, "this expands to more than %d values; split the file", maxValues)
	}
	if node.Kind == yaml.MappingNode {
		return node, r.merge(node)
	}
	return node, nil
}

// merge replaces a mapping's << keys by what they bring in, and refuses keys that repeat.
func (r resolver) merge(node *yaml.Node) error {
	var content, merged []*yaml.Node
	seen := map[string]*yaml.Node{}
	for key, value := range entries(node) {
		switch {
		case key.Kind != yaml.ScalarNode:
			return r.errorf(key, nil, "a key must be text; quote it if it holds [ ] or { }")
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case seen[key.Value] != nil:
			return r.errorf(key, nil, "%q is already set on line %d; keep one", key.Value, seen[key.Value].Line)
		default:
			seen[key.Value], content = key, append(content, key, value)
		}
	}
	for _, other := range merged {
		if other.Kind != yaml.MappingNode {
			return r.errorf(other, nil, "<< merges mappings, and this is %s", describe(other))
		}
		for key, value := range entries(other) {
			if seen[key.Value] == nil {
				seen[key.Value], content = key, append(content, key, value)
			}
		}
	}
	node.Content = content
	return nil
}

// entries yields the keys and values of a mapping, and nothing for any other node.
func entries(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if node == nil || node.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

func valueOf(mapping *yaml.Node, name string) *yaml.Node {
	for key, value := range entries(mapping) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

// overlay returns base with the keys of top. Down to depth levels, mappings are combined key by key.
func overlay(base, top *yaml.Node, depth int) *yaml.Node {
	if depth == 0 || base == nil || base.Kind != yaml.MappingNode || top.Kind != yaml.MappingNode {
		return top
	}
	combined := &yaml.Node{Kind: yaml.MappingNode, Line: top.Line, Column: top.Column}
	if top.Line == 0 {
		combined.Line, combined.Column = base.Line, base.Column
	}
	for key, value := range entries(base) {
		if valueOf(top, key.Value) == nil {
			combined.Content = append(combined.Content, key, value)
		}
	}
	for key, value := range entries(top) {
		combined.Content = append(combined.Content, key, overlay(valueOf(base, key.Value), value, depth-1))
	}
	return combined
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func mapping(name string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar(name), value}}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// isBlank reports whether nothing at all was typed.
func isBlank(node *yaml.Node) bool { return isNull(node) && node.Value == "" }

func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case node.Kind == yaml.MappingNode:
		return "a mapping"
	case isBlank(node):
		return "empty"
	}
	return strconv.Quote(node.Value)
}
