package picture

import (
	"math"
	"strconv"

	"github.com/rivo/uniseg"

	"github.com/dopag/dopag/pipelines/report/words"
)

type point struct{ x, y float64 }

func (p point) String() string {
	return strconv.FormatFloat(p.x, 'f', 1, 64) + "," + strconv.FormatFloat(p.y, 'f', 1, 64)
}

// plus rounds each product, since a fused multiply-add would draw other bytes on arm64.
func (p point) plus(q point, times float64) point {
	return point{p.x + float64(q.x*times), p.y + float64(q.y*times)}
}

func (p point) dot(q point) float64 { return float64(p.x*q.x) + float64(p.y*q.y) }

// towards returns the unit vector from p to q.
func (p point) towards(q point) point {
	d := q.plus(p, -1)
	return point{}.plus(d, 1/math.Sqrt(d.dot(d)))
}

type box struct{ centre, size point }

// Text is set in a fixed-width font, so that its size is known without the font.
const cellsPerEm = 0.61

func nameSize(name string) point {
	return point{math.Ceil(13*cellsPerEm*float64(uniseg.StringWidth(shortened(name)))) + 20, 30}
}

func labelSize(label string) point {
	return point{math.Ceil(11*cellsPerEm*float64(uniseg.StringWidth(label))) + 4, 12}
}

// shortened cuts the middle out of a long name, since names tend to differ at their ends.
func shortened(name string) string {
	const kept = 14 // characters at each end
	name = words.Printable(name)
	var starts []int
	for g := uniseg.NewGraphemes(name); g.Next(); {
		from, _ := g.Positions()
		starts = append(starts, from)
	}
	if len(starts) <= 2*kept+1 {
		return name
	}
	return name[:starts[kept]] + "…" + name[starts[len(starts)-kept]:]
}
