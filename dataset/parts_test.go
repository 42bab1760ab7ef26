package dataset_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dopag/dopag/dataset"
)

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
	if files, err := dataset.Files(t.Context(), folder); len(files) != 3 {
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

// folderOf saves files in a folder whose name would be a pattern.
func folderOf(t *testing.T, files map[string]string) string {
	folder := filepath.Join(t.TempDir(), "run [1]")
	for name, content := range files {
		save(t, folder, name, []byte(content))
	}
	return folder
}

func loadAll(t *testing.T, folder string, o dataset.Options, paths ...string) (string, error) {
	var full []string
	for _, path := range paths {
		full = append(full, filepath.Join(folder, path))
	}
	table, _, err := dataset.LoadAll(t.Context(), full, o)
	if err != nil {
		return "", err
	}
	return summary(table), nil
}

func TestSeveralFilesAreOneTable(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"day=1/a.csv": "X,Y,Z\na,0,\nb,1,\n", "day=1/empty.csv": "X,Y,Z\n",
		"day=2/b.csv.gz": string(gzipped(t, []byte("Log of day 2\n\nZ;Y;X\n;1;a\n"))),
		"README.md":      "# Logs", "day=2/_SUCCESS": "", "day=2/.b.csv.gz.crc": "", "_temporary/c.csv": "X,Y,Z\nc,0,\n",
	})
	const want = "X: a=2 b=1; Y: 0=1 1=2; Z: ?=3; day: 1=2 2=1"
	for _, paths := range [][]string{{"."}, {"*"}, {"**"}, {"**/*.csv*"}, {"day={1,2}"}, {"day=1", "day=2"}, {"day=1/a.csv", "day=2/b*"}} {
		if got, err := loadAll(t, folder, dataset.Options{}, paths...); got != want {
			t.Errorf("%q gave %q, %v", paths, got, err)
		}
	}
	_, err := loadAll(t, folder, dataset.Options{}, "day=1", "*/a.csv")
	requireError(t, err, "a.csv", "count twice")
	_, err = loadAll(t, folder, dataset.Options{}, "day=1", "day=3/*.csv")
	requireError(t, err, "day=3", "none matches")
}

func parquetOf[T any](t *testing.T, values ...T) string {
	type row struct {
		X string
		Y T
	}
	var rows []row
	for _, value := range values {
		rows = append(rows, row{"x", value})
	}
	var file bytes.Buffer
	check(t, parquet.Write(&file, rows))
	return file.String()
}

func TestPartsOfAnyExtensionAndOfAgreeingTypes(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"000000_0": parquetOf[int32](t, 0), "a.parquet.gzip": parquetOf[int64](t, 1), "b.snappy": parquetOf(t, 1.0, 0.5), "c.dat": parquetOf[*string](t, nil),
	})
	if got, err := loadAll(t, folder, dataset.Options{}, "."); got != "X: x=5; Y: 0=1 0.5=1 1=2 ?=1" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPartsThatDisagreeAreNamed(t *testing.T) {
	const text = "X,Y\nx,0\nx,1\n"
	numbers := parquetOf(t, 0, 1)
	for _, c := range []struct {
		a, b, fault string
		inY         bool
	}{
		{numbers, parquetOf(t, true), "is of type integer in a, but of type boolean in b", true},
		{numbers, parquetOf(t, "1"), "is of type integer in a, but of type text in b", true},
		{text, "X,Y\nx,True\n", `"1" (line 3 of a) and as "True" (line 2 of b)`, true},
		{text, "X,Y\nx,\nx,0.0\n", `"0" (line 2 of a) and as "0.0" (line 3 of b)`, true},
		{"X\nx\n", text, `a lacks the column "Y" that b has`, true},
		{numbers, text, "a is Parquet, but b is text", false},
		{text + "Total,1\n", text, "line 4 of a: the last row", false},
		{text, text + "x\n", "b: line 4: the header has 2 cells", false},
	} {
		folder := folderOf(t, map[string]string{"a": c.a, "b": c.b})
		_, err := loadAll(t, folder, dataset.Options{}, ".")
		requireError(t, err, c.fault)
		if _, err := loadAll(t, folder, dataset.Options{Exclude: []string{"Y"}}, "."); (err == nil) != c.inY {
			t.Errorf("%s: without Y, got %v", c.fault, err)
		}
	}
	_, err := loadAll(t, folderOf(t, map[string]string{"a.parquet": numbers, "a.parquet.bak": numbers}), dataset.Options{}, ".")
	requireError(t, err, "a.parquet.bak", "a copy")
}

func TestLakehouseTablesAreRefused(t *testing.T) {
	for log, format := range map[string]string{
		"_delta_log/00000000000000000000.json": "Delta Lake", "metadata/00001-5c1f.metadata.json": "Iceberg", ".hoodie/hoodie.properties": "Hudi",
		"_spark_metadata/0": "Spark stream",
	} {
		folder := folderOf(t, map[string]string{"table/" + log: "{}", "table/data/day=1/p.parquet": parquetOf(t, 0, 1)})
		for _, path := range []string{".", "table", "table/data/day=1", "table/**/*.parquet"} {
			_, err := loadAll(t, folder, dataset.Options{}, path)
			requireError(t, err, format, "export the live rows")
		}
		_, err := loadAll(t, folder, dataset.Options{}, "table/data/day=1/p.parquet") // whoever names a file has chosen it
		check(t, err)
	}
}
