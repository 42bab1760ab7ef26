package bayesnet

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/dopag/dopag/internal/source"
)

// bifFile is a file's blocks as written, before any name is looked up.
type bifFile struct {
	variables []bifVariable
	tables    []bifTable
}

type bifVariable struct {
	name   source.Token
	labels []string
}

type bifTable struct {
	child   source.Token
	parents []source.Token
	entries []bifEntry
}

// bifEntry is a row after its parents' labels, or a "default" row, or a whole "table".
type bifEntry struct {
	start  source.Token
	labels wordList
	values []float64
}

// wordList holds the words between a list's commas.
type wordList [][]string

// items resolves a list that should have count items. BIF makes commas
// optional, while some writers leave spaces in unquoted labels.
func (l wordList) items(count int) []string {
	var words, phrases []string
	for _, group := range l {
		words, phrases = append(words, group...), append(phrases, strings.Join(group, " "))
	}
	if len(phrases) == count {
		return phrases
	}
	return words
}

type bifParser struct{ *source.Scanner }

// bracketed matches a bare word with brackets, such as (0, 20] or f(x). BIF forbids these, but pgmpy writes them.
var bracketed = regexp.MustCompile(`^(?:[^\s,;|"(){}\[\]]*[(\[][^\n;"(){}\[\]]*[)\]])+[^\s,;|"(){}\[\]]*`)

func (p bifParser) atName() bool {
	p.Widen(bracketed)
	return p.IsName()
}

func (p bifParser) name(what string) source.Token {
	if !p.atName() {
		p.Expected(what)
	}
	return p.Next()
}

func parseBIF(text source.Text) (bifFile, error) {
	p := bifParser{source.NewScanner(text, "{", "}", "(", ")", "[", "]", ";", ",", "|")}
	var file bifFile
	for p.Kind != source.End {
		switch {
		case p.Accept("network"):
			p.network()
		case p.Accept("variable"):
			file.variables = append(file.variables, p.variable())
		case p.Accept("probability"):
			file.tables = append(file.tables, p.table())
		case p.Accept(";"):
		default:
			p.Expected("a BIF block: network, variable or probability")
		}
	}
	return file, p.Err
}

// block calls entry for all that stands between braces, except properties.
func (p bifParser) block(entry func()) {
	p.Require("{")
	for p.Until("}") {
		if p.Is("property") {
			p.SkipPast(";")
		} else if !p.Accept(";") {
			entry()
		}
	}
}

func (p bifParser) network() {
	for p.IsName() {
		p.Next()
	}
	p.block(func() { p.Expected(`a property or "}"`) })
}

func (p bifParser) variable() bifVariable {
	v := bifVariable{name: p.name("a variable's name")}
	p.block(func() {
		if v.labels != nil {
			p.Expected(`a property or "}"`)
		}
		p.Require("type")
		p.Require("discrete")
		p.Require("[")
		count, err := strconv.Atoi(p.Text)
		if err != nil {
			p.Expected("the number of levels")
		}
		line := p.Next().Line
		p.Require("]")
		p.Require("{")
		if v.labels = p.list("}").items(count); len(v.labels) != count {
			p.Fail(line, "%s is said to have %d levels, but %d are listed", v.name.Text, count, len(v.labels))
		}
	})
	return v
}

func (p bifParser) list(closing string) wordList {
	var list wordList
	for p.Until(closing) {
		group := []string{p.name("a level or " + strconv.Quote(closing)).Text}
		for p.atName() {
			group = append(group, p.Next().Text)
		}
		list = append(list, group)
		p.Accept(",")
	}
	return list
}

func (p bifParser) table() bifTable {
	p.Require("(")
	t := bifTable{child: p.name("a variable's name")}
	p.Accept("|")
	for p.Until(")") {
		t.parents = append(t.parents, p.name(`a parent's name or ")"`))
		p.Accept(",")
	}
	p.block(func() {
		entry := bifEntry{start: p.Token}
		if p.Accept("(") {
			entry.labels = p.list(")")
		} else if !p.Accept("table") && !p.Accept("default") {
			p.Expected(`a row such as "(a, b) 0.2, 0.8;", "table", "default" or "}"`)
		}
		for p.Until(";") {
			value, err := strconv.ParseFloat(p.Text, 64)
			if err != nil {
				p.Expected(`a probability or ";"`)
			}
			entry.values = append(entry.values, value)
			p.Next()
			p.Accept(",")
		}
		t.entries = append(t.entries, entry)
	})
	return t
}
