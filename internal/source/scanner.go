package source

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Kind is a class of token.
type Kind uint8

// The kinds of token.
const (
	End Kind = iota
	Symbol
	Word
	Quoted // its text is without quotes and escapes
)

// Token is a symbol, a bare word or a quoted string.
type Token struct {
	Kind Kind
	Text string
	Line int
}

// IsName reports whether the token is a word or a quoted string.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == Quoted }

// Is reports whether the token is the given symbol or bare word.
func (t Token) Is(text string) bool { return t.Kind != Quoted && t.Text == text }

// String describes the token for an error message.
func (t Token) String() string {
	if t.Kind == End {
		return "the end of the file"
	}
	return fmt.Sprintf("%.40q", t.Text)
}

// Scanner splits a language with C's comments into tokens. After the first
// error it gives only End, so a parser need check Err only when it is done.
type Scanner struct {
	Token // the token in hand
	Err   error

	text    Text
	symbols []string
	inHand  string // the text from the start of the token in hand
	rest    string
	line    int
}

// NewScanner starts at the first token. A symbol must come before those that it starts with.
func NewScanner(t Text, symbols ...string) *Scanner {
	s := &Scanner{text: t, symbols: symbols, rest: t.Content, line: 1}
	s.Next()
	return s
}

// Fail records an error, unless there is one already, and ends the input.
func (s *Scanner) Fail(line int, format string, args ...any) {
	if s.Err == nil {
		s.Err = s.text.Errorf(line, format, args...)
	}
	s.rest, s.Token = "", Token{Line: line}
}

// Expected fails because the token in hand is not what belongs there.
func (s *Scanner) Expected(what string) { s.Fail(s.Line, "expected %s, but found %s", what, s.Token) }

// Accept moves past the token in hand if it is the given symbol or word.
func (s *Scanner) Accept(text string) bool {
	found := s.Is(text)
	if found {
		s.Next()
	}
	return found
}

// Require is Accept, but fails on any other token.
func (s *Scanner) Require(text string) {
	if !s.Accept(text) {
		s.Expected(fmt.Sprintf("%q", text))
	}
}

// Name moves past a word or a quoted string, which is described as what if it is not there.
func (s *Scanner) Name(what string) Token {
	if !s.IsName() {
		s.Expected(what)
	}
	return s.Next()
}

// Widen makes a word of what pattern matches on one line from the start of the token in hand, if it does.
func (s *Scanner) Widen(pattern *regexp.Regexp) {
	if word := pattern.FindString(s.inHand); word != "" && s.Kind != End {
		s.Token, s.rest = Token{Word, word, s.Line}, s.inHand[len(word):]
	}
}

// Until reports whether to go on reading a list. It moves past the closing symbol.
func (s *Scanner) Until(closing string) bool {
	if s.Kind == End {
		s.Require(closing)
		return false
	}
	return !s.Accept(closing)
}

// SkipPast drops the token in hand and the free text after it, up to and
// including the first delimiter outside quotes.
func (s *Scanner) SkipPast(delimiter string) {
	for s.rest != "" {
		if strings.HasPrefix(s.rest, delimiter) {
			s.Next()
			s.Next()
			return
		}
		s.skip(max(1, quotedLength(s.rest)))
	}
	s.Fail(s.Line, "%s lacks its closing %q", s.Token, delimiter)
}

// Next returns the token in hand and moves to the one after it.
func (s *Scanner) Next() Token {
	previous := s.Token
	s.skipSpace()
	s.inHand = s.rest
	switch symbol := s.symbolAt(s.rest); {
	case s.rest == "":
		s.Token = Token{Line: max(previous.Line, 1)}
	case symbol != "":
		s.Token = Token{Symbol, s.skip(len(symbol)), s.line}
	case s.rest[0] != '"':
		s.Token = Token{Word, s.skip(s.wordLength()), s.line}
	case quotedLength(s.rest) == 0:
		s.Fail(s.line, "a quote is not closed on its line")
	default:
		quoted := s.skip(quotedLength(s.rest))
		s.Token = Token{Quoted, unescape.Replace(quoted[1 : len(quoted)-1]), s.line}
	}
	return previous
}

func (s *Scanner) skip(length int) string {
	skipped := s.rest[:length]
	s.rest, s.line = s.rest[length:], s.line+strings.Count(skipped, "\n")
	return skipped
}

func (s *Scanner) skipSpace() {
	for {
		s.skip(len(s.rest) - len(strings.TrimLeftFunc(s.rest, unicode.IsSpace)))
		switch {
		case strings.HasPrefix(s.rest, "//"):
			comment, _, _ := strings.Cut(s.rest, "\n")
			s.skip(len(comment))
		case strings.HasPrefix(s.rest, "/*"):
			comment, _, closed := strings.Cut(s.rest[2:], "*/")
			if !closed {
				s.Fail(s.line, "a comment is never closed")
				return
			}
			s.skip(len(comment) + len("/**/"))
		default:
			return
		}
	}
}

func (s *Scanner) symbolAt(text string) string {
	for _, symbol := range s.symbols {
		if text != "" && text[0] == symbol[0] && strings.HasPrefix(text, symbol) {
			return symbol
		}
	}
	return ""
}

func (s *Scanner) wordLength() int {
	for i, r := range s.rest {
		from := s.rest[i:]
		if unicode.IsSpace(r) || r == '"' || s.symbolAt(from) != "" || strings.HasPrefix(from, "//") || strings.HasPrefix(from, "/*") {
			return i
		}
	}
	return len(s.rest)
}

// quotedLength returns the length of the one-line quoted string that text starts with, or 0.
func quotedLength(text string) int {
	if text[0] != '"' {
		return 0
	}
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == '"' {
			return i + 1
		}
		if strings.HasPrefix(text[i:], `\"`) || strings.HasPrefix(text[i:], `\\`) {
			i++
		}
	}
	return 0
}

var (
	escape   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

// Quote writes one line of text so that a Scanner reads it back as a Quoted token.
func Quote(text string) string { return `"` + escape.Replace(text) + `"` }
