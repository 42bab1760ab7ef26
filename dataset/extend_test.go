package dataset_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"

	"github.com/dopag/dopag/dataset"
)

// offer adds the column Offer, which is the first of its labels in every row, and a chance of 0.5.
func offer(t *testing.T, content []byte, o dataset.Options, format dataset.Format, stored dataset.StoredType, labels ...string) []byte {
	t.Helper()
	file, _, err := extend(t, content, o, format, nil, []dataset.Output{{Name: "Offer", Labels: labels, Type: stored}, {Name: "P"}},
		func(b dataset.Batch) ([]dataset.Cells, error) {
			return []dataset.Cells{{Codes: make([]uint16, b.Rows)}, {Codes: make([]uint16, b.Rows), Numbers: []float64{0.5}}}, nil
		})
	check(t, err)
	return file
}

func arrowTypes(t *testing.T, stream []byte) string {
	r, err := ipc.NewReader(bytes.NewReader(stream))
	check(t, err)
	var types []string
	for _, f := range r.Schema().Fields() {
		types = append(types, fmt.Sprint(f.Type))
	}
	return strings.Join(types, "; ")
}

func TestTextKeepsItsDialect(t *testing.T) {
	windows := func(text string) string {
		encoded, err := charmap.Windows1252.NewEncoder().String(text)
		check(t, err)
		return encoded
	}
	for _, c := range []struct{ text, encoding, want string }{
		{text: "\ufeffsep=;\r\nA;B\r\nx;1,5\r\n", want: "\ufeffsep=;\r\nA;B;Offer;P\r\nx;1,5;é;0,5\r\n"},
		{text: "A;B\nx;1.5\n", want: "A;B;Offer;P\nx;1.5;é;0.5\n"},
		{text: "\"A\" \"B\"\n\"1\" \"007\" 1\n\"2\" \"x y\" 2\n", want: "\"A\" \"B\" Offer P\n\"1\" \"007\" 1 é 0.5\n\"2\" \"x y\" 2 é 0.5\n"},
		{text: "=A,B\n=1+1,-1.5\n@x, -5% \n", want: "'=A,B,Offer,P\n'=1+1,-1.5,é,0.5\n'@x, -5% ,é,0.5\n"},
		{windows("A,B\nü,1\n"), "windows-1252", windows("A,B,Offer,P\nü,1,é,0.5\n")},
	} {
		if got := offer(t, []byte(c.text), dataset.Options{Encoding: c.encoding}, dataset.CSV, "", "é"); string(got) != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTextGetsTheTypesThatItSpells(t *testing.T) {
	const text = "id;zip;x;day;at;ok;long;doubt;late\n" +
		"1;007;1,5;2026-01-02;2026-01-02T01:00:00+01:00;True;99999999999999999999;1.140;1\n"
	rows := text + strings.Repeat("2;1;NA;;2026-01-03 10:00:00Z;FALSE;1;958;2\n", 40_000) + "3;2;4;2026-01-03;;;2;1;word\n"
	stream := offer(t, []byte(rows), dataset.Options{}, dataset.ArrowStream, "", "0", "1")
	if got, want := arrowTypes(t, stream), "int64; utf8; float64; date32; timestamp[us, tz=UTC]; bool; utf8; utf8; utf8; int64; float64"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	back, _ := convert(t, stream, dataset.CSV)
	if got, want := strings.Split(string(back), "\n")[1], "1,007,1.5,2026-01-02,2026-01-02 00:00:00+00:00,true,99999999999999999999,1.140,1,0,0.5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheActionHasItsLogsType(t *testing.T) {
	for _, c := range []struct {
		stored       dataset.StoredType
		labels, want string
	}{{"int8", "0 1", "int8"}, {"utf8", "0 1", "utf8"}, {"int8", "low high", "utf8"}, {"", "False True", "bool"}, {"", "0.5 1", "float64"}, {"", "01 02", "utf8"}} {
		if got := arrowTypes(t, offer(t, []byte("A\nx\n"), dataset.Options{}, dataset.ArrowStream, c.stored, strings.Fields(c.labels)...)); got != "utf8; "+c.want+"; float64" {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if got := mustRead(t, fixture(t, "frame.parquet"), dataset.Options{Exclude: []string{"tags"}}).StoredType("Offer"); got != "int8" {
		t.Errorf("the log's type is %q", got)
	}
}

func TestParquetIsCopiedAsItIsStored(t *testing.T) {
	type unit struct {
		Tags  []string `parquet:",list"`
		Small int32
		Name  *string `parquet:",dict"`
	}
	type offered struct {
		unit
		Offer string
		P     float64
	}
	units := make([]unit, 90_000)
	for i := range units {
		if units[i].Tags, units[i].Small = strings.Fields("a b c")[i%3:], int32(i); i%2 == 0 {
			units[i].Name = new("")
		}
	}
	var file bytes.Buffer
	check(t, parquet.Write(&file, units, parquet.MaxRowsPerRowGroup(40_000)))
	content := offer(t, file.Bytes(), dataset.Options{}, dataset.Parquet, "", "gift")
	got, err := parquet.Read[offered](bytes.NewReader(content), int64(len(content)))
	check(t, err)
	if !slices.EqualFunc(got, units, func(a offered, b unit) bool {
		return slices.Equal(a.Tags, b.Tags) && a.Small == b.Small && (a.Name == nil) == (b.Name == nil) && a.Offer == "gift" && a.P == 0.5
	}) {
		t.Errorf("the rows differ, and start with %+v", got[0])
	}
}

func TestWhatAFrameSaysOfItselfCounts(t *testing.T) {
	const want = "customer,wait,at,refund,Offer\n9001,1.5,2026-01-01 23:00:00+00:00,,0\n9003,86400,2026-01-03 00:00:00+00:00,,1\n"
	for _, name := range []string{"frame.parquet", "frame_0.14.arrows"} {
		for _, format := range []dataset.Format{dataset.Parquet, dataset.ArrowStream, "arrow.zst"} {
			copied, _ := convert(t, fixture(t, name), format)
			if got, _ := convert(t, copied, dataset.CSV); string(got) != want {
				t.Errorf("%s by way of %s gave %q", name, format, got)
			}
		}
	}
	stream, _ := convert(t, fixture(t, "frame.parquet"), dataset.ArrowStream)
	if got := arrowTypes(t, stream); got != "int64; duration[ns]; timestamp[us, tz=Europe/Paris]; float64; int8" {
		t.Errorf("got the types %s", got)
	}
}

// sheetOf has one column of values, each with a number format.
func sheetOf(t *testing.T, change func(*excelize.File) error, cells ...any) []byte {
	book := excelize.NewFile()
	check(t, book.SetCellStr("Sheet1", "A1", "X"))
	for i := 0; i < len(cells); i += 2 {
		name := fmt.Sprint("A", 2+i/2)
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(cells[i+1].(string))})
		check(t, errors.Join(err, book.SetCellValue("Sheet1", name, cells[i]), book.SetCellStyle("Sheet1", name, name, style)))
	}
	check(t, change(book))
	file, err := book.WriteToBuffer()
	check(t, err)
	return file.Bytes()
}

func TestACellsValueDoesNotDependOnHowItIsShown(t *testing.T) {
	book := sheetOf(t, func(*excelize.File) error { return nil },
		46024.75, "h:mm", 1.0625, "h:mm", 1.0625, "[h]:mm", 46024.99999537037, "yyyy-mm-dd", 12.5, "0.00 USD", int64(1234567890123457), "0", "12", "@")
	const want = "X\n2026-01-02 18:00:00\n25:30:00\n25:30:00\n2026-01-02 23:59:59.6\n12.5\n1234567890123457\n12\n"
	again, _ := convert(t, book, dataset.Excel)
	for _, content := range [][]byte{book, again} {
		if got, _ := convert(t, content, dataset.CSV); string(got) != want {
			t.Errorf("got %q", got)
		}
	}
}

func TestWhatAWorkbookSaysOfItselfCounts(t *testing.T) {
	hidden := sheetOf(t, func(book *excelize.File) error { return book.SetRowVisible("Sheet1", 3, false) }, 1, "0", 2, "0")
	if table, notices, err := read(hidden, dataset.Options{}); err != nil || table.Total() != 2 || !slices.Equal(codesOf(notices), []dataset.NoticeCode{dataset.HiddenRows}) {
		t.Errorf("got the notices %v, and %v", notices, err)
	}
	for _, name := range []string{"uncalculated.xlsx", "uncached.xlsx"} {
		_, _, err := read(fixture(t, name), dataset.Options{})
		requireError(t, err, `column "Y"`, "cell B3 was never calculated")
		mustRead(t, fixture(t, name), dataset.Options{Exclude: []string{"Y"}})
	}
}

func TestStreamRefusesRowsThatAreNoUnits(t *testing.T) {
	for fault, text := range map[string]string{"row of totals": "A,B\nx,1\nTotal,1\n", "line 3: the header is repeated": "A,B\nx,1\nA,B\n"} {
		_, _, err := extend(t, []byte(text), dataset.Options{}, dataset.CSV, nil, nil, func(dataset.Batch) ([]dataset.Cells, error) { return nil, nil })
		requireError(t, err, fault)
	}
}
