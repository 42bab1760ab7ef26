package knowledge

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dopag/dopag/internal/source"
	"github.com/dopag/dopag/internal/suggest"
	"github.com/dopag/dopag/pag"
)

// ReadTetrad reads a Tetrad knowledge file about the given columns, and checks
// it as [New] does. Errors start with name.
//
// Tiers become Tiers, required pairs DirectCauses, and forbidden pairs
// NotDirectCauses. So do the bans of "1*" (within the tier) and "1-" (beyond the
// next tier). Unlike in Tetrad, no ban rules out a hidden common cause.
func ReadTetrad(r io.Reader, name string, columns []string) (Statements, error) {
	text, err := source.Read(r, name)
	if err != nil {
		return Statements{}, err
	}
	t := tetradReader{
		columns: columns, word: spacedWord, tiers: map[int]tetradTier{},
		forbidden: make([]pag.Set, len(columns)), required: make([]pag.Set, len(columns)),
	}
	last := 0
	for number, line := range text.Lines() {
		if line = strings.TrimSpace(beforeComment.FindString(line)); line == "" {
			continue
		}
		last = number
		if err := t.read(line); err != nil {
			return Statements{}, text.Errorf(number, "%w", err)
		}
	}
	if !t.causes.Empty() {
		return Statements{}, text.Errorf(last, "%w", errHalfGroup)
	}
	statements := t.statements()
	if _, err := New(columns, statements); err != nil {
		return Statements{}, fmt.Errorf("%s: %w", name, err)
	}
	return statements, nil
}

var (
	beforeComment = regexp.MustCompile(`^(?:"[^"]*"|[^/]|/[^/]|/$)*`)
	spacedWord    = regexp.MustCompile(`"[^"]*"|\S+`)
	commaWord     = regexp.MustCompile(`"[^"]*"|[^\s,](?:[^,]*[^\s,])?`)
	tierLine      = regexp.MustCompile(`^(\d{1,9})(\*?-?|-\*)(?:\s+(.*))?$`)

	tetradSections = []string{"addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup"}
	errHalfGroup   = errors.New("a group needs a line of causes and then a line of effects")
)

type tetradTier struct {
	members                pag.Set
	noneWithin, onlyToNext bool
}

type tetradReader struct {
	columns             []string
	word                *regexp.Regexp
	section             string
	tiers               map[int]tetradTier
	tiered              pag.Set
	causes              pag.Set   // a group's first line, until its second comes
	forbidden, required []pag.Set // by cause
}

func (t *tetradReader) read(line string) error {
	switch heading := strings.ToLower(strings.Join(strings.Fields(line), " ")); {
	case heading == "/knowledge":
	case heading == "/knowledge comma":
		t.word = commaWord
	case slices.Contains(tetradSections, heading):
		if !t.causes.Empty() {
			return errHalfGroup
		}
		t.section = heading
	case t.section == "":
		return fmt.Errorf("%.40q is no section of a Tetrad knowledge file%s", line, suggest.Hint(line, tetradSections))
	case t.section == "addtemporal":
		return t.readTier(line)
	case strings.HasSuffix(t.section, "group"):
		return t.readGroup(line)
	default:
		return t.readPair(line)
	}
	return nil
}

func (t *tetradReader) readTier(line string) error {
	parts := tierLine.FindStringSubmatch(line)
	if parts == nil {
		return fmt.Errorf(`%.40q is neither a tier, such as "1 Age Region", nor a section%s`, line, suggest.Hint(line, tetradSections))
	}
	number, _ := strconv.Atoi(parts[1])
	members, err := t.expand(t.word.FindAllString(parts[3], -1)...)
	if err != nil {
		return err
	}
	tier := t.tiers[number]
	if twice := members.Intersect(t.tiered).Minus(tier.members); !twice.Empty() {
		return fmt.Errorf("%s is in two tiers; keep it in one", twice.Names(t.columns)[0])
	}
	t.tiered = t.tiered.Union(members)
	t.tiers[number] = tetradTier{
		tier.members.Union(members),
		tier.noneWithin || strings.Contains(parts[2], "*"),
		tier.onlyToNext || strings.Contains(parts[2], "-"),
	}
	return nil
}

func (t *tetradReader) readGroup(line string) error {
	members, err := t.expand(t.word.FindAllString(line, -1)...)
	if err != nil {
		return err
	}
	causes := t.causes
	if causes.Empty() {
		t.causes = members
		return nil
	}
	t.causes = pag.Set{}
	return t.link(causes, members)
}

func (t *tetradReader) readPair(line string) error {
	words := t.word.FindAllString(line, -1)
	switch len(words) {
	case 1:
		return fmt.Errorf("%.40q is neither a cause and its effect nor a section%s", line, suggest.Hint(line, tetradSections))
	case 2:
	default:
		return fmt.Errorf("%s takes two names a line, the cause first; put a name with spaces in quotes", t.section)
	}
	causes, err := t.expand(words[0])
	if err != nil {
		return err
	}
	effects, err := t.expand(words[1])
	if err != nil {
		return err
	}
	return t.link(causes, effects)
}

func (t *tetradReader) link(causes, effects pag.Set) error {
	if causes == effects && causes.Len() == 1 {
		return fmt.Errorf("%s is paired with itself; name two different variables", causes.Names(t.columns)[0])
	}
	for cause := range causes.All() {
		others := effects.Without(cause)
		if strings.HasPrefix(t.section, "require") {
			t.required[cause] = t.required[cause].Union(others)
			continue
		}
		if both := others.Intersect(t.required[cause]); !both.Empty() {
			return fmt.Errorf("%s --> %s is required above and forbidden here; drop one of them", t.columns[cause], both.Names(t.columns)[0])
		}
		t.forbidden[cause] = t.forbidden[cause].Union(others)
	}
	return nil
}

// expand returns the columns that some words stand for. A column's exact name is never a pattern.
func (t *tetradReader) expand(words ...string) (pag.Set, error) {
	var found pag.Set
	for _, word := range words {
		if len(word) > 1 && word[0] == '"' {
			word = strings.TrimSuffix(word[1:], `"`)
		}
		alternatives := strings.FieldsFunc(word, func(r rune) bool { return r == ',' })
		if len(alternatives) == 0 || slices.Contains(t.columns, word) {
			alternatives = []string{word}
		}
		for _, pattern := range alternatives {
			matches, err := t.match(pattern)
			if err != nil {
				return pag.Set{}, err
			}
			found = found.With(matches...)
		}
	}
	return found, nil
}

func (t *tetradReader) match(pattern string) ([]pag.Node, error) {
	if i := slices.Index(t.columns, pattern); i >= 0 {
		return []pag.Node{pag.Node(i)}, nil
	}
	// Tetrad writes a name's spaces as dots.
	expression, err := regexp.Compile("^" + strings.NewReplacer(`\*`, ".*", `\.`, "[. ]").Replace(regexp.QuoteMeta(pattern)) + "$")
	if err != nil {
		return nil, err
	}
	var matches []pag.Node
	for i, column := range t.columns {
		if expression.MatchString(column) {
			matches = append(matches, pag.Node(i))
		}
	}
	switch wild := strings.Contains(pattern, "*"); {
	case wild && len(matches) == 0:
		return nil, fmt.Errorf("%q matches no column%s", pattern, suggest.Hint(pattern, t.columns))
	case !wild && len(matches) != 1:
		return nil, fmt.Errorf("there is no column %q%s", pattern, suggest.Hint(pattern, t.columns))
	}
	return matches, nil
}

func (t *tetradReader) statements() Statements {
	var s Statements
	later := t.tiered
	numbers := slices.Sorted(maps.Keys(t.tiers))
	for i, number := range numbers {
		tier := t.tiers[number]
		later = later.Minus(tier.members)
		var banned pag.Set
		if tier.noneWithin {
			banned = tier.members
		}
		if tier.onlyToNext && i+1 < len(numbers) {
			banned = banned.Union(later.Minus(t.tiers[numbers[i+1]].members))
		}
		for cause := range tier.members.All() {
			t.forbidden[cause] = t.forbidden[cause].Union(banned.Without(cause))
		}
		if !tier.members.Empty() {
			s.Tiers = append(s.Tiers, tier.members)
		}
	}
	for cause := range pag.Node(len(t.columns)) {
		// A required pair is an exception to a wider ban.
		for effect := range t.forbidden[cause].Minus(t.required[cause]).All() {
			s.NotDirectCauses = append(s.NotDirectCauses, Link{cause, effect})
		}
		for effect := range t.required[cause].All() {
			s.DirectCauses = append(s.DirectCauses, Link{cause, effect})
		}
	}
	return s
}
