package dataset_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/dopag/dopag/dataset"
)

// plansAs writes the plans under a header, by a format that takes the plan, the
// seats, the renewal or else gap, and the row's number.
func plansAs(header, format, gap string) string {
	return header + plans(func(i int, plan string, seats int, renewed string) string {
		return fmt.Sprintf(format, plan, seats, cmp.Or(renewed, gap), i+1)
	})
}

func TestMessyFilesGiveTheCleanTable(t *testing.T) {
	replace := func(from, to string) string { return strings.ReplaceAll(plansCSV, from, to) }
	delimitedBy := func(d string) string {
		return plansAs("Plan"+d+"Seats"+d+"Renewed\n", "%[1]s"+d+"%[2]d"+d+"%[3]s\n", "")
	}
	windows, err := charmap.Windows1252.NewEncoder().String(plansCSV)
	check(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(delimitedBy("\t"))
	check(t, err)
	withNA := dataset.Options{MissingMarkers: []string{"NA"}}

	want := mustRead(t, plansCSV, dataset.Options{})
	for name, c := range map[string]struct {
		text string
		dataset.Options
	}{
		"semicolons":           {text: delimitedBy(";")},
		"tabs":                 {text: delimitedBy("\t")},
		"bars":                 {text: delimitedBy("|")},
		"declared delimiter":   {delimitedBy(":"), dataset.Options{Delimiter: ':'}},
		"sep line":             {text: "sep=;\r\n" + delimitedBy(";")},
		"BOM":                  {text: "\ufeff" + plansCSV},
		"BOM before a quote":   {text: "\ufeff" + replace("Plan", `"Plan"`)},
		"CRLF":                 {text: replace("\n", "\r\n")},
		"CR":                   {text: replace("\n", "\r")},
		"no last line break":   {text: strings.TrimSuffix(plansCSV, "\n")},
		"blank rows":           {text: "\n" + replace("yes\n", "yes\n\n  \n,,\n")},
		"padding":              {text: plansAs(" Plan , Seats,Renewed \n", " %[1]q , %[2]d\u00a0,\t%[3]s \n", "")},
		"all quoted":           {text: plansAs(`"Plan","Seats","Renewed"`+"\n", `%[1]q,"%[2]d",%[3]q`+"\n", "")},
		"trailing delimiters":  {text: replace("\n", ",\n")},
		"title":                {text: "Renewals, 2026\n\n" + plansCSV},
		"spreadsheet title":    {text: "Renewals;;\r\n;;\r\n" + delimitedBy(";") + ";;\r\n"},
		"comments":             {text: "# exported nightly\n# by cron\n" + plansCSV},
		"declared title":       {"a,b,c\n" + plansCSV, dataset.Options{SkipLines: new(1)}},
		"decomposed accents":   {text: strings.Replace(plansCSV, "ü", "u\u0308", 3)},
		"gzip":                 {text: string(gzipped(t, []byte(plansCSV)))},
		"zstd":                 {text: string(zstdCompressed(t, []byte(plansCSV)))},
		"windows-1252":         {windows, dataset.Options{Encoding: "windows-1252"}},
		"Excel's Unicode text": {text: utf16},
		"R write.csv":          {plansAs(`"","Plan","Seats","Renewed"`+"\n", `"%[4]d",%[1]q,%[2]d,%[3]s`+"\n", "NA"), withNA},
		"R write.csv2":         {plansAs(`"";"Plan";"Seats";"Renewed"`+"\n", `"%[4]d";%[1]q;%[2]d;%[3]s`+"\n", "NA"), withNA},
		"R write.table":        {plansAs(`"Plan" "Seats" "Renewed"`+"\n", `"%[4]d" %[1]q %[2]d %[3]s`+"\n", "NA"), withNA},
		"pandas, saved twice":  {text: plansAs(",Unnamed: 0,Plan,Seats,Renewed\n", "%[4]d,%[4]d,%[1]q,%[2]d,%[3]s\n", "")},
		"recoded spelling": {strings.Replace(plansCSV, "yes", "Yes", 1),
			dataset.Options{Recode: map[string]map[string]string{"Renewed": {"Yes": "yes"}}}},
	} {
		t.Run(name, func(t *testing.T) { requireSame(t, mustRead(t, c.text, c.Options), want) })
	}
}

func TestDoubtfulFilesNameTheCauseAndTheRemedy(t *testing.T) {
	once := func(from, to string) string { return strings.Replace(plansCSV, from, to, 1) }
	header, body, _ := strings.Cut(plansCSV, "\n")
	for name, c := range map[string][]string{
		"empty":            {"", "the file is empty"},
		"blank":            {"\n \r\n", "the file is empty"},
		"header alone":     {header, "no data rows"},
		"short row":        {plansCSV + "basic,1\nbasic,1,no\n", "line 42", "the header has 3 cells"},
		"long row":         {plansCSV + "plus, yearly,1,no\n", "line 42", "this row has 4", "put quotes"},
		"cut in a quote":   {plansCSV + `"plus, ye`, "line 42", "never closed"},
		"cut in a label":   {plansCSV + "basic,1,ye", `"ye" (line 42)`, "cut short"},
		"cut before one":   {strings.ReplaceAll(plansCSV, ",\n", ",no\n") + "basic,1,", "line 42", "cut short"},
		"stray quote":      {plansCSV + `"the "plus" plan",1,no`, "line 42", "closing quote"},
		"another encoding": {once("ü", "\xfc"), `column "Plan"`, "line 4", "not UTF-8", "data.encoding"},
		"unmarked UTF-16":  {"A\x00\n\x00", "utf-16le", "data.encoding"},
		"Yes beside yes":   {once("yes", "Yes"), `"Yes" (line 3)`, `"yes" (line 5)`, "data.recode", "data.levels"},
		"undeclared NA":    {once("yes", "NA"), `column "Renewed"`, `"NA" (line 3)`, "data.missing_markers"},
		"duplicate header": {once("Seats", "Plan"), "columns 1 and 2", `"Plan"`, "data.exclude"},
		"nameless column":  {once("Seats", ""), "column 2 has no name"},
		"two delimiters":   {"a,b;c\n1,2;3\n", "could be the delimiter", "data.delimiter"},
		"repeated header":  {plansCSV + plansCSV, "line 42", "header is repeated or absent"},
		"no header":        {strings.Repeat("a,x\nb,y\n", 3), "header is repeated or absent"},
		"row of units":     {header + "\nname,count,\n" + body, "line 2", "units", "data.levels"},
		"row of totals":    {plansCSV + "Total,100,\n", "line 42", "totals", "data.levels"},
		"wide title":       {"Report,of,today\n" + plansCSV, "line 2", "data.skip_lines"},
		"spreadsheet":      {"PK\x03\x04....", "the Excel data is damaged"},
		"JSON":             {`[{"a": 1}]`, "not a delimited table"},
		"zstd":             {"\x28\xb5\x2f\xfd....", "the zstd data is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := read(c[0], dataset.Options{})
			requireError(t, err, append(c[1:], "input: ")...)
		})
	}
}

func TestOddButWholeRowsAreData(t *testing.T) {
	header, body, _ := strings.Cut(plansCSV, "\n")
	for name, text := range map[string]string{
		"rare labels first":        header + "\ngold,1,maybe\n" + body,
		"rare number first":        header + "\ngold,7,maybe\n" + body,
		"short label, line ended":  plansCSV + "basic,1,ye\n",
		"new label, line unended":  plansCSV + "basic,1,maybe",
		"common gap, line unended": plansCSV + "basic,1,",
	} {
		if table, _, err := read(text, dataset.Options{}); err != nil || table.Total() != 41 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWronglyNamedFiles(t *testing.T) {
	for name, c := range map[string][]string{
		"a.parquet": {plansCSV, "the extension says Parquet", ".csv"},
		"a.feather": {string(fixture(t, "polars.parquet")), "the content is Parquet"},
		"a.csv":     {string(fixture(t, "polars.arrow")), "the content is Arrow"},
		"a.arrow":   {"", "the file is empty"},
	} {
		_, _, err := dataset.Load(t.Context(), save(t, t.TempDir(), name, []byte(c[0])), dataset.Options{})
		requireError(t, err, append(c[1:], name)...)
	}
	_, _, err := dataset.Load(t.Context(), "absent.csv", dataset.Options{})
	requireError(t, err, "absent.csv: ")
}

func TestLimits(t *testing.T) {
	names := func(n int, separator string) string { return strings.Join(numbered("c%d", n), separator) + "\n" }
	wide := func(n int) string { return names(n, ",") + strings.Repeat("x,", n-1) + "x\n" }
	long := func(n int) string { return "A,B\nx," + strings.Repeat("y", n) + "\n" }
	many := func(n int) string { return "A\n" + strings.Repeat(names(n, "\n"), 3) }
	for name, c := range map[string]struct {
		text  func(n int) string
		limit int
		dataset.Options
	}{
		"columns":  {text: wide, limit: dataset.MaxFileColumns},
		"label":    {text: long, limit: dataset.MaxLabelBytes},
		"levels":   {text: many, limit: dataset.MaxFoundLevels},
		"segments": {many, dataset.MaxDeclaredLevels, dataset.Options{Segments: []string{"A"}}},
	} {
		t.Run(name, func(t *testing.T) {
			mustRead(t, c.text(c.limit), c.Options)
			_, _, err := read(c.text(c.limit+1), c.Options)
			requireError(t, err, fmt.Sprint(c.limit))
		})
	}
	mustRead(t, long(1<<20), dataset.Options{Exclude: []string{"B"}})
}

// endless gives head, and then body with a new number each time, for ever.
type endless struct {
	head, body string
	n          int
}

func (e *endless) Read(p []byte) (int, error) {
	for len(e.head) < min(len(p), 1<<10) {
		e.head, e.n = e.head+fmt.Sprintf(e.body, e.n), e.n+1
	}
	n := copy(p, e.head)
	e.head = e.head[n:]
	return n, nil
}

func TestInputPastALimitIsNotReadToItsEnd(t *testing.T) {
	for fault, input := range map[string]*endless{
		"looks like an id":     {head: "A,B\n", body: "x,id%d\n"},
		"the limit of 16 MiB;": {head: "A,B\nx,\"", body: "never closed %0200d\n"},
	} {
		_, _, err := dataset.Read(t.Context(), input, "input", dataset.Options{})
		requireError(t, err, fault)
	}
}
