package parts

import (
	"context"
	"fmt"
	"io"
	"regexp"

	"github.com/zeebo/xxh3"

	"github.com/dopag/dopag/internal/storage"
)

// A repeat says that another part has all the bytes of this one.
type repeat struct {
	in       string // that part's name
	fromRows int    // how many rows show that this is no coincidence
}

// coincidence is the most rows that two unrelated files, such as a stream's small batches, might have in common.
const coincidence = 20

// CheckRows refuses a part that has so many rows, if another part has them too.
// Only reading can tell: writers leave many files without rows, which are all the same.
func (p Part) CheckRows(rows int) error {
	if p.repeat.in != "" && rows >= p.repeat.fromRows {
		return fmt.Errorf("all of %s is also in %s, so its rows would count twice; remove the copy", p.Name, p.repeat.in)
	}
	return nil
}

var (
	compression = regexp.MustCompile(`(?i)\.(gz|zstd?)$`)
	// What browsers and file managers add to the name of a second file.
	copyMark = regexp.MustCompile(`(?i)( ?\(\d+\)| \d+|[ _-]+\(?copy( ?\(?\d+\)?)?\)?)+(\.[^/]*)$`)
)

// findRepeats refuses a file that is listed twice, or both plain and compressed. It marks each part
// whose bytes another has too, unless their folders give their rows different columns.
func findRepeats(ctx context.Context, parts []Part) error {
	type likeness struct {
		partition string
		size      int64
	}
	byPath, alike := map[string]*Part{}, map[likeness][]*Part{}
	for i := range parts {
		part := &parts[i]
		target, err := storage.Real(part.Path)
		if err != nil {
			return err
		}
		if earlier, twice := byPath[target]; twice {
			return fmt.Errorf("%s: it is already read as %s, so its rows would count twice; list each file once", part.Path, earlier.Path)
		}
		byPath[target] = part
		if key := (likeness{fmt.Sprint(part.Partition()), part.Size}); part.Regular() {
			alike[key] = append(alike[key], part)
		}
	}
	byName := map[string]*Part{}
	for i, part := range parts {
		plain := compression.ReplaceAllString(part.Name, "")
		if earlier, twice := byName[plain]; twice {
			return fmt.Errorf("%s and %s are named as one file, compressed in two ways or not at all, so its rows would count twice; remove or rename one", earlier.Path, part.Path)
		}
		byName[plain] = &parts[i]
	}
	for _, same := range alike {
		if err := markEqual(ctx, same); err != nil {
			return err
		}
	}
	for i, part := range parts {
		if original, ok := byName[copyMark.ReplaceAllString(compression.ReplaceAllString(part.Name, ""), "$3")]; ok && original != &parts[i] && part.Regular() && original.Regular() {
			if err := markGrown(ctx, original, &parts[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// markEqual takes parts of one size.
func markEqual(ctx context.Context, parts []*Part) (err error) {
	if len(parts) < 2 {
		return nil
	}
	first := map[string]string{}
	for _, part := range parts {
		hash := part.ETag
		if hash == "" {
			if hash, err = hashStart(ctx, part, part.Size); err != nil {
				return err
			}
		}
		if earlier, twice := first[hash]; twice {
			part.repeat = repeat{earlier, coincidence + 1}
		} else {
			first[hash] = part.Name
		}
	}
	return nil
}

// markGrown takes a part and one that is named as its copy, which may be a later download of a log that grows.
func markGrown(ctx context.Context, a, b *Part) error {
	if a.Size < b.Size {
		a, b = b, a
	}
	start, err := hashStart(ctx, a, b.Size)
	if err != nil {
		return err
	}
	whole, err := hashStart(ctx, b, b.Size)
	if err == nil && whole == start {
		b.repeat = repeat{a.Name, 1}
	}
	return err
}

func hashStart(ctx context.Context, part *Part, bytes int64) (string, error) {
	content, file, err := part.Open(ctx)
	if err != nil {
		return "", fmt.Errorf("%s: %w", part.Path, err)
	}
	defer file.Close()
	hash := xxh3.New()
	_, err = io.Copy(hash, io.LimitReader(content, bytes))
	return fmt.Sprint(hash.Sum128()), err
}
