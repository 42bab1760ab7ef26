package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A Format is a kind of data file.
type Format string

// The formats that are both read and written.
const (
	CSV         Format = "csv"
	TSV         Format = "tsv"
	Arrow       Format = "arrow" // the IPC file format, also called Feather
	ArrowStream Format = "arrows"
	Parquet     Format = "parquet"
)

// FormatOf returns the format that the extension of path names.
func FormatOf(path string) (Format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv":
		return CSV, nil
	case ".tsv", ".tab", ".txt":
		return TSV, nil
	case ".arrow", ".feather", ".ipc":
		return Arrow, nil
	case ".arrows":
		return ArrowStream, nil
	case ".parquet", ".pq":
		return Parquet, nil
	}
	return "", fmt.Errorf("%s: the extension names no format; use .csv, .tsv, .arrow, .feather, .arrows or .parquet", path)
}

// xlsx is only read.
const xlsx Format = "xlsx"

func (f Format) family() string {
	switch f {
	case Arrow, ArrowStream:
		return "Arrow"
	case Parquet:
		return "Parquet"
	case xlsx:
		return "Excel"
	}
	return "text"
}

// checkExtension requires the name of a file, if it names a format, to agree with the content.
func checkExtension(name string, content Format) error {
	name = strings.ToLower(name)
	for _, compression := range []string{".gz", ".zst", ".zstd"} {
		name = strings.TrimSuffix(name, compression)
	}
	named, _ := FormatOf(name) // any other extension is no fault
	if strings.HasSuffix(name, ".xlsx") {
		named = xlsx
	}
	switch {
	case named == "" || named.family() == content.family():
		return nil
	case content == CSV:
		return fmt.Errorf("the extension says %s, but the file does not start as such a file does; if it is text, rename it to .csv", named.family())
	}
	return fmt.Errorf("the extension says %s, but the content is %s; rename it to .%s", named.family(), content.family(), content)
}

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
	case starts("\xff\xff\xff\xff"):
		return ArrowStream, nil
	case starts("PARE\x15", "PARE\x1c"):
		return "", errors.New("this Parquet file is encrypted; export it without encryption")
	case starts("FEA1\x00"):
		return "", errors.New("this is Feather version 1; save it as version 2")
	case starts("PK\x03\x04"):
		return xlsx, nil
	case starts("\xd0\xcf\x11\xe0"):
		return "", errors.New("this is an old .xls workbook, or one with a password; save it as plain .xlsx or CSV")
	case starts("\xfd7zXZ", "BZh91AY", "\x04\x22\x4d\x18"):
		return "", errors.New("this file is compressed, and not with gzip or zstd; decompress it first")
	case starts("SQLite f", "Obj\x01", "ORC\n", "ORC\x00", "%PDF-", "<?xml", "<!DOCTYP", "<!doctyp", "<html", `{"`, `[{"`, "{\n", "[\n"):
		return "", fmt.Errorf("a file that starts with %q is not a delimited table%s", start, remedy)
	}
	return CSV, nil
}
