package plan

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/internal/suggest"
	"github.com/dopag/dopag/pag"
	"github.com/dopag/dopag/pipelines/config"
)

// maxStatements bounds what wildcards can expand to.
const maxStatements = 2_000_000

var (
	tetradSections = []string{"addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup"}
	tetradWord     = regexp.MustCompile(`"[^"]*"|//.*|\S+`)
	tetradTier     = regexp.MustCompile(`^(\d{1,9})(\*?)(-?)$`)
)

// tetrad is a knowledge file of Tetrad's, as far as it has been read.
type tetrad struct {
	*binder
	tiers map[int]*tier
	bans  []ban // a ban may be lifted by a later line, so they are kept apart
	// required has each required link, with the number of bans before it.
	required   map[[2]pag.Node]int
	statements []statement
	causes     *pag.Set // the first line of a group
}

type tier struct {
	members          []member
	within, nextOnly place // where * and - were written, or nil
}

type member struct {
	node pag.Node
	at   place
}

type ban struct {
	link [2]pag.Node
	at   place
}

// readTetrad takes a forbidden edge for "is no direct cause of". Tetrad goes on to delete
// a pair that is forbidden both ways, which would also rule out a hidden common cause.
func (b *binder) readTetrad(path string) ([]statement, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, b.job.Errorf(config.At("knowledge", "file"), "%v", err)
	}
	t := &tetrad{binder: b, tiers: map[int]*tier{}, required: map[[2]pag.Node]int{}}
	section, at := "", atLine(path, 1)
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		words := slices.DeleteFunc(tetradWord.FindAllString(line, -1), func(w string) bool { return strings.HasPrefix(w, "//") })
		if len(words) == 0 || words[0] == "/knowledge" {
			continue
		}
		at = atLine(path, i+1)
		if heading := strings.ToLower(words[0]); len(words) == 1 && slices.Contains(tetradSections, heading) {
			section, err = heading, t.endGroup(at)
		} else {
			err = t.readLine(at, section, words)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := t.endGroup(at); err != nil {
		return nil, err
	}
	return t.finish(), nil
}

func (t *tetrad) endGroup(at place) error {
	if t.causes != nil {
		return at("a group has a line of causes, but no line of effects")
	}
	return nil
}

func (t *tetrad) readLine(at place, section string, words []string) error {
	switch section {
	case "":
		return at("want the heading of a section of Tetrad's knowledge, but this is %.40q%s", words[0], suggest.Hint(words[0], tetradSections))
	case "addtemporal":
		return t.readTier(at, words)
	case "forbiddirect", "requiredirect":
		if len(words) != 2 {
			return at("a line of %s has two names, the cause first, but this has %d", section, len(words))
		}
		if err := t.readSide(at, section, words[:1]); err != nil {
			return err
		}
		return t.readSide(at, section, words[1:])
	}
	return t.readSide(at, section, words)
}

// readSide reads the causes of some links, and on the next call their effects.
func (t *tetrad) readSide(at place, section string, words []string) error {
	nodes, err := t.match(at, words)
	if err != nil {
		return err
	}
	if t.causes == nil {
		t.causes = &nodes
		return nil
	}
	for from := range t.causes.All() {
		for to := range nodes.Without(from).All() {
			if strings.HasPrefix(section, "forbid") {
				t.bans = append(t.bans, ban{[2]pag.Node{from, to}, at})
			} else {
				t.required[[2]pag.Node{from, to}] = len(t.bans)
				t.statements = append(t.statements, link(at, directCauses, from, to))
			}
		}
		if len(t.bans)+len(t.statements) > maxStatements {
			return at("the file makes more than %d statements; use tiers", maxStatements)
		}
	}
	t.causes = nil
	return nil
}

func (t *tetrad) readTier(at place, words []string) error {
	parts := tetradTier.FindStringSubmatch(words[0])
	if parts == nil {
		return at("a tier starts with its number, such as 1 or 1*, but this is %.40q", words[0])
	}
	nodes, err := t.match(at, words[1:])
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(parts[1]) // at most nine digits
	if t.tiers[number] == nil {
		t.tiers[number] = &tier{}
	}
	this := t.tiers[number]
	for n := range nodes.All() {
		this.members = append(this.members, member{n, at})
	}
	if parts[2] != "" {
		this.within = at
	}
	if parts[3] != "" {
		this.nextOnly = at
	}
	return nil
}

// match returns the columns that the words name, in which * stands for any text and a comma for "or".
func (t *tetrad) match(at place, words []string) (pag.Set, error) {
	var nodes pag.Set
	for _, word := range words {
		word = strings.Trim(word, `"`)
		patterns := []string{word}
		if _, exact := lookup(t.table, word); !exact {
			patterns = strings.FieldsFunc(word, func(r rune) bool { return r == ',' })
		}
		for _, pattern := range patterns {
			if _, exact := lookup(t.table, pattern); exact || !strings.Contains(pattern, "*") {
				n, err := t.node(at, pattern)
				if err != nil {
					return pag.Set{}, err
				}
				nodes = nodes.With(n)
				continue
			}
			matched := t.wildcard(pattern)
			if matched.Empty() {
				return pag.Set{}, at("%q matches no column%s", pattern, suggest.Hint(pattern, t.table.Names()))
			}
			nodes = nodes.Union(matched)
		}
	}
	return nodes, nil
}

func (t *tetrad) wildcard(pattern string) (matched pag.Set) {
	whole, err := regexp.Compile(fmt.Sprintf("^%s$", strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")))
	if err != nil {
		return matched // it is not UTF-8, as every name is
	}
	for i, name := range t.table.Names() {
		if whole.MatchString(name) {
			matched = matched.With(pag.Node(i))
		}
	}
	return matched
}

func (t *tetrad) finish() []statement {
	var statements []statement
	numbers := slices.Sorted(maps.Keys(t.tiers))
	forbid := func(at place, from, to []member) {
		for _, a := range from {
			for _, z := range to {
				if _, required := t.required[[2]pag.Node{a.node, z.node}]; at != nil && a.node != z.node && !required {
					statements = append(statements, link(at, notDirectCauses, a.node, z.node))
				}
			}
		}
	}
	for i, number := range numbers {
		this := t.tiers[number]
		forbid(this.within, this.members, this.members)
		for _, later := range numbers[i+1:] {
			if later > number+1 {
				forbid(this.nextOnly, this.members, t.tiers[later].members)
			}
		}
		for _, m := range this.members {
			if len(t.job.Knowledge.Tiers) == 0 {
				statements = append(statements, inTier(m.at, i, m.node))
				continue
			}
			// The job's own tiers are another order, so these are spelt out.
			for _, earlier := range numbers[:i] {
				for _, e := range t.tiers[earlier].members {
					statements = append(statements, link(m.at, notCauses, m.node, e.node))
				}
			}
		}
	}
	for i, b := range t.bans {
		if i >= t.required[b.link] {
			statements = append(statements, link(b.at, notDirectCauses, b.link[0], b.link[1]))
		}
	}
	return append(statements, t.statements...)
}
