package report

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func parse(t *testing.T, page string) *html.Node {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// find takes a tag, a .class or an #id.
func find(root *html.Node, selector string) (found []*html.Node) {
	for n := range root.Descendants() {
		class, isClass := strings.CutPrefix(selector, ".")
		if n.Type == html.ElementNode && (n.Data == selector || "#"+attribute(n, "id") == selector ||
			isClass && slices.Contains(strings.Fields(attribute(n, "class")), class)) {
			found = append(found, n)
		}
	}
	return found
}

func textOf(nodes ...*html.Node) string {
	var text strings.Builder
	for _, root := range nodes {
		for n := range root.Descendants() {
			if n.Type == html.TextNode {
				text.WriteString(n.Data + " ")
			}
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func says(t *testing.T, root *html.Node, selector string, phrases ...string) {
	t.Helper()
	text := textOf(find(root, selector)...)
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%s lacks %q in: %.1500s", selector, phrase, text)
		}
	}
}
