package pag

import (
	"fmt"
	"strings"
)

// InWords lists the names of s for a message, as "A, B and C". A count stands for the end of a long list.
func (s Set) InWords(names []string) string {
	listed := s.shortList(names)
	switch last := len(listed) - 1; last {
	case -1:
		return "nothing"
	case 0:
		return listed[0]
	default:
		return strings.Join(listed[:last], ", ") + " and " + listed[last]
	}
}

// InCommas is [Set.InWords] with commas alone.
func (s Set) InCommas(names []string) string { return strings.Join(s.shortList(names), ", ") }

func (s Set) shortList(names []string) []string {
	const most = 12
	listed := s.Names(names)
	if len(listed) > most {
		listed = append(listed[:most-1], fmt.Sprintf("%d others", len(listed)-most+1))
	}
	return listed
}
