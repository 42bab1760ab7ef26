package dataset_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/dopag/dopag/dataset"
)

var allFormats = []dataset.Format{dataset.CSV, dataset.TSV, dataset.Arrow, dataset.ArrowStream, dataset.Parquet}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t testing.TB, format dataset.Format, columns []dataset.Column) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := dataset.NewWriter(&file, format, columns)
	check(t, err)
	var codes [][]dataset.Level
	for _, c := range columns {
		codes = append(codes, c.Codes)
	}
	check(t, errors.Join(w.Write(codes), w.Close()))
	return file.Bytes()
}

func gzipped(t testing.TB, content []byte) []byte {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, err := w.Write(content)
	check(t, errors.Join(err, w.Close()))
	return file.Bytes()
}

func save(t testing.TB, folder, name string, content []byte) string {
	path := filepath.Join(folder, name)
	check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, content, 0o600)))
	return path
}

func fixture(t testing.TB, name string) []byte {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	return content
}

func read[T string | []byte](content T, o dataset.Options) (*dataset.Table, []dataset.Notice, error) {
	return dataset.Read(context.Background(), bytes.NewReader([]byte(content)), "input", o)
}

func mustRead[T string | []byte](t testing.TB, content T, o dataset.Options) *dataset.Table {
	t.Helper()
	table, _, err := read(content, o)
	check(t, err)
	return table
}

func mustLoad(t testing.TB, path string, o dataset.Options) *dataset.Table {
	t.Helper()
	table, _, err := dataset.Load(t.Context(), path, o)
	check(t, err)
	return table
}

func requireSame(t testing.TB, got, want *dataset.Table) {
	t.Helper()
	if !reflect.DeepEqual(columnsOfTable(got), columnsOfTable(want)) || !reflect.DeepEqual(got.Weights(), want.Weights()) {
		t.Fatalf("the tables differ:\n got %.600s\nwant %.600s", summary(got), summary(want))
	}
}

// summary gives each column's levels with their rows, and then its missing rows.
func summary(t *dataset.Table) string {
	var columns []string
	for v := range dataset.Var(t.Width()) {
		text := t.Name(v) + ":"
		for l, label := range t.Labels(v) {
			text += fmt.Sprintf(" %s=%d", label, t.Where(v, dataset.Level(l)).Total())
		}
		if n := t.MissingRows(v); n > 0 {
			text += fmt.Sprintf(" ?=%d", n)
		}
		columns = append(columns, text)
	}
	return strings.Join(columns, "; ")
}

func requireError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestEveryFormatGivesTheSameTable(t *testing.T) {
	// More rows than a block, a row group or a chunk holds.
	columns := randomColumns(rand.New(rand.NewPCG(1, 1)), 70_000, 0.1, 2, 5, 17, 3, 300)
	columns[1].Labels = []string{`"quoted"`, "a, b;\tc", "over sixteen bytes long", "over sixteen bytes lonh", "two\nlines"}
	want := buildTable(t, columns, nil)
	for _, format := range allFormats {
		t.Run(string(format), func(t *testing.T) {
			content, name := encode(t, format, columns), "table."+string(format)
			o := dataset.Options{Levels: map[string][]string{"V4": columns[4].Labels}, Nominal: []string{"V2"}}
			requireSame(t, mustLoad(t, save(t, t.TempDir(), name, content), o), want)
			o.Workers = 5
			requireSame(t, mustLoad(t, save(t, t.TempDir(), name+".gz", gzipped(t, content)), o), want)
			o.Workers, o.Columns = 1, []string{"V4", "V1"}
			piped, _, err := dataset.Read(t.Context(), iotest.HalfReader(bytes.NewReader(content)), "standard input", o)
			check(t, err)
			requireSame(t, piped, want.Select(4, 1))
		})
	}
}

func TestTablesTooLargeToUnpack(t *testing.T) {
	const rows, width = 40_000, 430
	rng, levels := rand.New(rand.NewPCG(2, 2)), make([]int, width)
	for j := range levels {
		levels[j] = 1 + j%9
	}
	levels[6] = 40_000 // takes all 16 bits of a code
	columns := randomColumns(rng, rows/2, 0.05, levels...)
	o := dataset.Options{Levels: map[string][]string{"V6": columns[6].Labels}}
	for j, c := range columns {
		columns[j].Codes = slices.Repeat(c.Codes, 2)
	}
	requireSame(t, mustRead(t, encode(t, dataset.Arrow, columns), o), buildTable(t, columns, nil))

	counts, weights := randomColumns(rng, rows, 0, 3)[0], make([]int64, rows)
	for i, code := range counts.Codes {
		weights[i] = int64(code)
	}
	counts.Name, o.Count = "n", "n"
	requireSame(t, mustRead(t, encode(t, dataset.Arrow, append(columns, counts)), o), buildTable(t, columns, weights))
}

// plans is the table of testdata/generate.py, row by row.
func plans(row func(i int, plan string, seats int, renewed string) string) string {
	var text strings.Builder
	for i := range 40 {
		renewed := []string{"no", "yes"}[i%2]
		if i%5 == 0 {
			renewed = ""
		}
		text.WriteString(row(i, []string{"basic", "plus, yearly", "Zürich"}[i%3], []int{1, 2, 10, -3}[i%4], renewed))
	}
	return text.String()
}

var plansCSV = "Plan,Seats,Renewed\n" + plans(func(_ int, plan string, seats int, renewed string) string {
	return fmt.Sprintf("%q,%d,%s\n", plan, seats, renewed)
})

var plansFiles = []string{
	"pandas.csv", "pandas.parquet", "pandas.feather", "polars.csv", "polars.parquet", "polars.arrow", "polars.arrows",
	"fallback.parquet", "delta.parquet", "lz4.parquet",
}

func TestFilesOfOtherPrograms(t *testing.T) {
	want := mustRead(t, plansCSV, dataset.Options{})
	if got := summary(want); got != "Plan: Zürich=13 basic=14 plus, yearly=13; Seats: -3=10 1=10 2=10 10=10; Renewed: no=16 yes=16 ?=8" {
		t.Fatal(got)
	}
	for _, name := range plansFiles {
		t.Run(name, func(t *testing.T) {
			requireSame(t, mustLoad(t, filepath.Join("testdata", name), dataset.Options{}), want)
		})
	}
}

func TestTypedValuesHaveOneSpelling(t *testing.T) {
	want := mustRead(t, "bool,unsigned,single,double,decimal,date,time,instant\n"+
		"true,18446744073709551615,0.1,2,-1.50,1960-01-02,01:02:03,9999-12-31 04:05:06\n"+`"",,,,,,,`, dataset.Options{})
	for _, name := range []string{"types.parquet", "types_int96.parquet", "types.arrow"} {
		requireSame(t, mustRead(t, fixture(t, name), dataset.Options{Exclude: []string{"list"}}), want)
		_, _, err := read(fixture(t, name), dataset.Options{})
		requireError(t, err, `column "list"`, "data.exclude")
	}
}

func TestPartitionedFolder(t *testing.T) {
	part := func(labels ...string) []byte {
		return encode(t, dataset.Parquet, []dataset.Column{{Name: "Y", Labels: labels, Codes: []dataset.Level{0, 0, 1}}})
	}
	folder := t.TempDir()
	save(t, folder, "Region=north%20east/part-0.parquet", part("a", "b"))
	save(t, folder, "Region=south/part-0.parquet", part("b", "a"))
	save(t, folder, "Region=__HIVE_DEFAULT_PARTITION__/000000_0", part("c", "a"))
	save(t, folder, "_SUCCESS", nil)
	save(t, folder, "Region=south/.part-0.parquet.crc", nil)
	want := "Y,Region\na,north east\na,north east\nb,north east\nb,south\nb,south\na,south\nc,\nc,\na,\n"
	requireSame(t, mustLoad(t, folder, dataset.Options{}), mustRead(t, want, dataset.Options{}))
	if got := summary(mustLoad(t, folder, dataset.Options{Columns: []string{"Region"}})); got != "Region: north east=3 south=3 ?=3" {
		t.Error(got)
	}
	if files, err := dataset.Files(folder); len(files) != 3 {
		t.Errorf("Files gave %v, %v", files, err)
	}

	for fault, content := range map[string][]byte{
		"damaged":              part("a", "b")[:50],
		`lacks the column "Y"`: fixture(t, "polars.parquet"),
		`"NA" (row 3 of`:       part("a", "NA"),
	} {
		save(t, folder, "Region=west/last.parquet", content)
		_, _, err := dataset.Load(t.Context(), folder, dataset.Options{Columns: []string{"Y"}})
		requireError(t, err, "Region=west/last.parquet", fault)
	}
	_, _, err := dataset.Load(t.Context(), t.TempDir(), dataset.Options{})
	requireError(t, err, "holds no data files")
}

func TestTheFirstFaultIsReportedWhateverTheWorkers(t *testing.T) {
	rows := strings.Repeat("a,\"b\nc\"\n", 200_000)
	for workers := range 4 {
		_, _, err := read("X,Y\n"+rows+"a\n"+rows+"a,b,c\n", dataset.Options{Workers: workers})
		requireError(t, err, "line 400002: the header has 2 cells")
	}
}

func TestCancellingEndsTheWaitForASilentPipe(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		_, _ = io.WriteString(w, "A,B\n1,2\n")
		cancel()
	}()
	if _, _, err := dataset.Read(ctx, r, "standard input", dataset.Options{}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestWriterReportsAFullDisk(t *testing.T) {
	columns := randomColumns(rand.New(rand.NewPCG(3, 3)), 300_000, 0, 50)
	for _, format := range allFormats {
		w, err := dataset.NewWriter(fullDisk{}, format, columns)
		check(t, err)
		requireError(t, errors.Join(w.Write([][]dataset.Level{columns[0].Codes}), w.Close()), "no space left")
	}
}
