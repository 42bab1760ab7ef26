package config

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dopag/dopag/dataset"
)

// Error is a fault in what the user configured, with the place to correct it.
type Error struct {
	File         string // or the flag or variable that gave the value; empty for a job built in Go
	Line, Column int    // from 1; 0 if unknown
	Key          Key
	Message      string
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += ":" + strconv.Itoa(e.Line)
	}
	if e.Column > 0 {
		place += ":" + strconv.Itoa(e.Column)
	}
	var parts []string
	for _, part := range []string{place, e.Key.String(), e.Message} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}

// Key is the way from the top of a job to one of its values.
type Key []step

type step struct {
	name  string
	index int // in a list, or -1
}

// At returns the key that leads through the given names.
func At(names ...string) Key { return Key(nil).At(names...) }

// At extends k by names.
func (k Key) At(names ...string) Key {
	k = k[:len(k):len(k)]
	for _, name := range names {
		k = append(k, step{name, -1})
	}
	return k
}

// Item extends k by a position in a list, from 0.
func (k Key) Item(i int) Key { return append(k[:len(k):len(k)], step{index: i}) }

// String writes k as "policies[1].rules[2].when", counting from 1 as people do.
func (k Key) String() string {
	var text strings.Builder
	for _, s := range k {
		if s.index >= 0 {
			fmt.Fprintf(&text, "[%d]", s.index+1)
		} else {
			text.WriteString("." + s.name)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// source is where a job was read from.
type source struct {
	file    string
	root    *yaml.Node
	origins map[*yaml.Node]string // of the values that come from flags and variables
}

// Errorf returns an [*Error] at the line of key, or of as much of it as the file has.
func (j Job) Errorf(key Key, format string, args ...any) error {
	if j.source == nil {
		return &Error{Key: key, Message: fmt.Sprintf(format, args...)}
	}
	return j.source.errorf(j.source.nearest(key), key, format, args...)
}

func (s *source) nearest(key Key) *yaml.Node {
	node := s.root
	for _, step := range key {
		next := step.follow(node)
		if next == nil {
			break
		}
		node = next
	}
	return node
}

// Find extends key to the first place under it where the file names a column, if there is one.
func (j Job) Find(key Key, column string) Key {
	if j.source != nil {
		if found, ok := find(j.source.nearest(key), key, column); ok {
			return found
		}
	}
	return key
}

func find(node *yaml.Node, key Key, column string) (Key, bool) {
	for i, child := range node.Content {
		at := key.Item(i)
		if node.Kind == yaml.MappingNode {
			at = key.At(node.Content[i-i%2].Value)
		}
		if found, ok := find(child, at, column); ok {
			return found, true
		}
	}
	return key, node.Kind == yaml.ScalarNode && dataset.Clean(node.Value) == column
}

func (s step) follow(node *yaml.Node) *yaml.Node {
	switch {
	case s.index < 0:
		return valueOf(node, s.name)
	case node.Kind == yaml.SequenceNode && s.index < len(node.Content):
		return node.Content[s.index]
	}
	return nil
}

func (s *source) errorf(at *yaml.Node, key Key, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if origin, ok := s.origins[at]; ok {
		return &Error{File: origin, Message: message}
	}
	if at.Line == 0 {
		return &Error{Key: key, Message: message}
	}
	return &Error{File: s.file, Line: at.Line, Column: at.Column, Key: key, Message: message}
}
