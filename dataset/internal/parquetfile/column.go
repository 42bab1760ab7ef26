package parquetfile

import "github.com/dopag/dopag/dataset/internal/cells"

// A column reads a chunk, block by block.
type column struct {
	cells.Builder
	element    element
	chunk      chunk
	pages      cursor
	unpaged    int // rows in the pages still to come
	dictionary [][]byte

	left    int // rows in the current page
	levels  runs
	indexes runs
	raw     func() []byte // nil if the page holds indexes
}

func (c *column) open(e element, ch chunk, pages []byte) {
	*c = column{Builder: c.Builder, element: e, chunk: ch, pages: cursor{pages}, unpaged: ch.values}
	c.Spell = e.spell
}

func (c *column) nextPage() {
	switch p := readPage(&c.pages, c.chunk, c.element.optional); p.kind {
	case dictionaryPage:
		require(c.unpaged == c.chunk.values && c.dictionary == nil && p.count <= 8*len(p.values), "a dictionary is malformed")
		p.encoding = plain
		for next := rawValues(p, c.element); len(c.dictionary) < p.count; {
			member := next()
			if c.element.physical == boolean {
				member = []byte{member[0]}
			}
			c.dictionary = append(c.dictionary, member)
		}
	case dataPage, dataPageV2:
		require(p.count <= c.unpaged, "a column has more values than rows")
		c.left, c.unpaged, c.levels, c.raw = p.count, c.unpaged-p.count, newRuns(p.levels, 1), nil
		switch {
		case len(p.values) == 0: // all null
			c.indexes = runs{}
		case p.encoding == plainDictionary || p.encoding == runDictionary:
			c.indexes = newRuns(p.values[1:], int(p.values[0]))
		default:
			c.raw = rawValues(p, c.element)
		}
	}
}

// A workspace holds a block's levels and indexes.
type workspace struct{ levels, indexes [cells.BlockRows]uint32 }

// fill sets the cells of the block that the builder has started.
func (c *column) fill(w *workspace) {
	for row := 0; row < len(c.Codes); {
		for c.left == 0 {
			c.nextPage()
		}
		n := min(c.left, len(c.Codes)-row)
		if !c.element.optional || c.levels.skipRepeats(n, 1) {
			c.fillPresent(w, row, n)
		} else {
			c.fillOptional(w, row, n)
		}
		row, c.left = row+n, c.left-n
	}
}

func (c *column) fillOptional(w *workspace, row, n int) {
	present := w.levels[:n]
	c.levels.read(present)
	for from, to := 0, 0; from < n; from = to + 1 {
		for to = from; to < n && present[to] == 1; to++ {
		}
		if c.fillPresent(w, row+from, to-from); to < n {
			c.SetNull(row + to)
		}
	}
}

func (c *column) fillPresent(w *workspace, row, n int) {
	if c.raw != nil {
		for i := range n {
			c.SetRaw(row+i, c.raw())
		}
		return
	}
	c.indexes.read(w.indexes[:n])
	c.SetIndexed(row, w.indexes[:n], len(c.dictionary), func(index int) string { return c.Spell(c.dictionary[index]) })
}
