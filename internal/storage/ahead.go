package storage

import (
	"bufio"
	"context"
	"io"
	"sync"
)

// atOnce is the most requests for bytes that are under way. Each spends most of its time waiting.
const atOnce = 32

// A queue fetches the two ends of the objects that are next to be opened: a text starts with its header, and Parquet ends with it.
type queue struct {
	files []File

	mu      sync.Mutex
	started map[int]*object
}

// ReadAhead says that the files will be opened in their order, once or several times.
func ReadAhead(files []File) {
	q := &queue{files: files, started: map[int]*object{}}
	for i := range files {
		files[i].queue, files[i].place = q, i
	}
}

func (q *queue) take(ctx context.Context, place int) *object {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i := place; i < min(place+atOnce, len(q.files)); i++ {
		if q.started[i] == nil && q.files[i].info == nil {
			o := &object{ctx: ctx, file: q.files[i]}
			q.started[i] = o
			o.mu.Lock() // its reader waits
			go func() {
				defer o.mu.Unlock()
				o.fetchEnds()
			}()
		}
	}
	defer delete(q.started, place)
	return q.started[place]
}

// Section returns a reader of some bytes of content. If that is an object, it asks for them at once, and in large pieces.
func Section(content *io.SectionReader, start, bytes int64) io.Reader {
	section := io.NewSectionReader(content, start, bytes)
	outer, _, _ := content.Outer()
	if _, remote := outer.(*object); !remote {
		return section
	}
	e := &eager{input: bufio.NewReaderSize(section, int(min(bytes, content.Size(), largestWindow/4)))} // there may be one for each column
	e.started.Go(func() { _, e.err = e.input.Peek(1) })
	return e
}

type eager struct {
	started sync.WaitGroup
	input   *bufio.Reader
	err     error
}

func (e *eager) Read(p []byte) (int, error) {
	if e.started.Wait(); e.err != nil {
		return 0, e.err
	}
	return e.input.Read(p)
}
