package dataset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A Format is a kind of data file.
type Format string

// The formats.
const (
	CSV         Format = "csv"
	TSV         Format = "tsv"
	Arrow       Format = "arrow" // the IPC file format, also called Feather
	ArrowStream Format = "arrows"
	Parquet     Format = "parquet"
	Excel       Format = "xlsx"
)

var (
	formatsByExtension = map[string]Format{
		".csv": CSV, ".tsv": TSV, ".tab": TSV, ".txt": TSV, ".arrow": Arrow, ".feather": Arrow, ".ipc": Arrow,
		".arrows": ArrowStream, ".parquet": Parquet, ".pq": Parquet, ".xlsx": Excel,
	}
	compressions = map[string]string{".gz": ".gz", ".zst": ".zst", ".zstd": ".zst"}
)

// FormatOf returns the format that the extension of path names. That of a compressed file ends in .gz or .zst, as "csv.gz" does.
func FormatOf(path string) (Format, error) {
	name := strings.ToLower(path)
	compression := compressions[filepath.Ext(name)]
	if compression != "" {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	if format, ok := formatsByExtension[filepath.Ext(name)]; ok {
		return format + Format(compression), nil
	}
	return "", fmt.Errorf("%s: the extension names no format; use .csv, .tsv, .xlsx, .arrow, .feather, .arrows or .parquet, which .gz or .zst may follow", path)
}

// plain returns the format without its compression.
func (f Format) plain() Format { return Format(strings.TrimSuffix(string(f), filepath.Ext(string(f)))) }

func (f Format) family() string {
	switch f.plain() {
	case Arrow, ArrowStream:
		return "Arrow"
	case Parquet:
		return "Parquet"
	case Excel:
		return "Excel"
	}
	return "text"
}

// checkExtension requires the name of a file, if it names a format, to agree with the content.
func checkExtension(name string, content Format) error {
	named, _ := FormatOf(name) // any other extension is no fault
	switch {
	case named == "" || named.family() == content.family():
		return nil
	case content == CSV:
		return fmt.Errorf("the extension says %s, but the file does not start as such a file does; if it is text, rename it to .csv", named.family())
	}
	return fmt.Errorf("the extension says %s, but the content is %s; rename it to .%s", named.family(), content.family(), content)
}

// signatureBytes is how much of a file tells its format.
const signatureBytes = 16

func formatOfContent(start []byte) (Format, error) {
	const remedy = "; export it as CSV or Parquet"
	starts := func(signatures ...string) bool {
		return slices.ContainsFunc(signatures, func(s string) bool { return bytes.HasPrefix(start, []byte(s)) })
	}
	switch {
	case len(start) == 0:
		return "", errors.New("the file is empty")
	case starts("PAR1\x15"), starts("PAR1") && len(start) == 4:
		return Parquet, nil
	case starts("ARROW1\x00"):
		return Arrow, nil
	case starts("\xff\xff\xff\xff"), isOldArrowStream(start):
		return ArrowStream, nil
	case starts("SQLite format 3\x00"):
		return "", errors.New("this is a SQLite database; export one table, as with: sqlite3 -header -csv FILE 'SELECT * FROM t' > t.csv")
	case len(start) >= 12 && string(start[8:12]) == "DUCK" && bytes.IndexByte(start, 0) >= 0:
		return "", errors.New("this is a DuckDB database; export one table, as with: COPY t TO 't.parquet'")
	case starts("PARE\x15", "PARE\x1c"):
		return "", errors.New("this Parquet file is encrypted; export it without encryption")
	case starts("FEA1\x00"):
		return "", errors.New("this is Feather version 1; save it as version 2")
	case starts("PK\x03\x04"):
		return Excel, nil
	case starts("\xd0\xcf\x11\xe0"):
		return "", errors.New("this is an old .xls workbook, or one with a password; save it as plain .xlsx or CSV")
	case starts("\xfd7zXZ", "BZh91AY", "\x04\x22\x4d\x18"):
		return "", errors.New("this file is compressed, and not with gzip or zstd; decompress it first")
	case starts("Obj\x01", "ORC\n", "ORC\x00", "%PDF-", "<?xml", "<!DOCTYP", "<!doctyp", "<html", `{"`, `[{"`, "{\n", "[\n"):
		return "", fmt.Errorf("a file that starts with %q is not a delimited table%s", start, remedy)
	}
	return CSV, nil
}

// isOldArrowStream knows a stream from before Arrow 0.15 by the length of its schema and the short offset of that message's root.
func isOldArrowStream(start []byte) bool {
	if len(start) < 8 {
		return false
	}
	length, root := binary.LittleEndian.Uint32(start), binary.LittleEndian.Uint32(start[4:])
	return length%4 == 0 && 0 < root && root < min(32, length) && root%4 == 0 && length < 1<<24
}
