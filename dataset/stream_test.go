package dataset_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dopag/dopag/dataset"
)

func extend(t testing.TB, content []byte, o dataset.Options, format dataset.Format, inputs []dataset.Input, outputs []dataset.Output,
	fill func(dataset.Batch) ([]dataset.Cells, error),
) ([]byte, []dataset.Notice, error) {
	s, err := dataset.NewStream(t.Context(), bytes.NewReader(content), "input", o)
	check(t, err)
	var file bytes.Buffer
	notices, err := s.Extend(t.Context(), &file, format, inputs, outputs, fill)
	return file.Bytes(), notices, err
}

func convert(t testing.TB, content []byte, format dataset.Format) ([]byte, []dataset.Notice) {
	t.Helper()
	file, notices, err := extend(t, content, dataset.Options{}, format, nil, nil, func(dataset.Batch) ([]dataset.Cells, error) { return nil, nil })
	check(t, err)
	return file, notices
}

func TestExtendKeepsRowsInOrderThroughEveryFormat(t *testing.T) {
	var text, want strings.Builder
	text.WriteString("Size,Id,Spend\n")
	want.WriteString("Id,Spend,Size,Row\n")
	for i := range 70_000 { // more than two blocks
		spend, size := fmt.Sprint(float64(i%900)/4), "small"
		if i%900 >= 400 {
			size = "large"
		}
		if i%7 == 0 {
			spend, size = "NA", ""
		}
		fmt.Fprintf(&text, "old,\"no. %d, \"\"x\"\"\",%s\n", i, spend)
		fmt.Fprintf(&want, "\"no. %d, \"\"x\"\"\",%s,%s,%d\n", i, spend, size, i)
	}
	inputs := []dataset.Input{{Name: "Spend", Numeric: true}}
	outputs := []dataset.Output{{Name: "Size", Labels: []string{"small", "large"}}, {Name: "Row"}}
	fill := func(b dataset.Batch) ([]dataset.Cells, error) {
		var size, row dataset.Cells
		for i, code := range b.Columns[0].Codes {
			level := dataset.Missing
			if spend := b.Columns[0].Numbers[code]; spend >= 100 {
				level = 1
			} else if spend < 100 {
				level = 0
			}
			size.Codes, row.Codes, row.Numbers = append(size.Codes, uint16(level)), append(row.Codes, uint16(i)), append(row.Numbers, float64(b.First)+float64(i))
		}
		return []dataset.Cells{size, row}, nil
	}
	for _, format := range allFormats {
		source, _ := convert(t, []byte(text.String()), format)
		extended, _, err := extend(t, source, dataset.Options{MissingMarkers: []string{"NA"}}, format, inputs, outputs, fill)
		check(t, err)
		// A typed file has floats and nulls in place of these spellings.
		plain := strings.NewReplacer(".0,", ",", ".0\n", "\n", ",NA,", ",,")
		if got, _ := convert(t, extended, dataset.CSV); plain.Replace(string(got)) != plain.Replace(want.String()) {
			t.Errorf("%s gave %.200q", format, got)
		}
	}
}

func TestExtendKeepsTypes(t *testing.T) {
	const want = "bool,unsigned,single,double,decimal,date,time,instant\n" +
		"true,18446744073709551615,0.1,2.0,-1.50,1960-01-02,01:02:03,9999-12-31 04:05:06\n" + `"",,,,,,,` + "\n"
	file, notices := convert(t, fixture(t, "types.parquet"), dataset.Arrow)
	if len(notices) != 1 || notices[0].Message != `column "list" is of type list, which is copied only from one Parquet file to another` {
		t.Errorf("got the notices %v", notices)
	}
	file, _ = convert(t, file, dataset.Parquet)
	if text, _ := convert(t, file, dataset.CSV); string(text) != want {
		t.Errorf("got %q", text)
	}
	written, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	check(t, err)
	var types []string
	for _, field := range written.Schema().Fields() {
		types = append(types, field.Type().String())
	}
	if want := []string{
		"BOOLEAN", "INT(64,false)", "FLOAT", "DOUBLE", "DECIMAL(3,2)", "DATE",
		"TIME(isAdjustedToUTC=false,unit=MICROS)", "TIMESTAMP(isAdjustedToUTC=false,unit=MICROS)",
	}; !slices.Equal(types, want) {
		t.Errorf("got the types %q", types)
	}
}

func TestStreamJoinsOneHotColumns(t *testing.T) {
	o := dataset.Options{OneHot: map[string][]string{"Arm": {"Arm_mail", "Arm_call"}}}
	s, err := dataset.NewStream(t.Context(), strings.NewReader("Arm_call,Arm_mail\n0,1\n1,0\n0,0\n"), "input", o)
	check(t, err)
	var got []string
	_, err = s.Extend(t.Context(), io.Discard, dataset.CSV, []dataset.Input{{Name: "Arm"}}, nil, func(b dataset.Batch) ([]dataset.Cells, error) {
		for _, code := range b.Columns[0].Codes {
			got = append(got, b.Columns[0].Labels[code])
		}
		return nil, nil
	})
	check(t, err)
	if !slices.Equal(got, []string{"mail", "call", "(none)"}) {
		t.Errorf("got %q", got)
	}
}

func TestStreamNamesItsFaults(t *testing.T) {
	for fault, text := range map[string]string{
		`input: there is no column "Spend"`:             "Id,Spent\na,1\n",
		`two columns are named "Spend"`:                 "Spend,Spend\n1,2\n",
		`column "Spend": "ten" (line 3) is not a numbe`: "Id,Spend\na,1\nb,ten\n",
		"may mark decimals or thousands":                "Id;Spend\na;1,500\n",
	} {
		s, err := dataset.NewStream(t.Context(), strings.NewReader(text), "input", dataset.Options{})
		check(t, err)
		_, err = s.Extend(t.Context(), io.Discard, dataset.CSV, []dataset.Input{{Name: "Spend", Numeric: true}}, nil,
			func(dataset.Batch) ([]dataset.Cells, error) { return nil, nil })
		requireError(t, err, fault)
	}
}

// BenchmarkExtend adds an action to a table of units, from Parquet.
func BenchmarkExtend(b *testing.B) {
	type unit struct {
		ID           int64
		Spend, Score float64
		Age          int32  `parquet:",dict"`
		Region, Plan string `parquet:",dict"`
	}
	rng, units := rand.New(rand.NewPCG(8, 8)), make([]unit, 500_000)
	for i := range units {
		units[i] = unit{int64(i), float64(rng.IntN(50_000)) / 100, rng.NormFloat64(), 18 + rng.Int32N(60), fmt.Sprint("region ", rng.IntN(12)), fmt.Sprint("plan ", rng.IntN(3))}
	}
	var file bytes.Buffer
	check(b, parquet.Write(&file, units, parquet.Compression(&parquet.Snappy)))
	path := save(b, b.TempDir(), "units.parquet", file.Bytes())
	inputs := []dataset.Input{{Name: "Spend", Numeric: true}, {Name: "Score", Numeric: true}, {Name: "Plan"}}
	for _, format := range []dataset.Format{dataset.CSV, dataset.Arrow, dataset.Parquet} {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				s, err := dataset.OpenStream(b.Context(), []string{path}, dataset.Options{})
				check(b, err)
				_, err = s.Extend(b.Context(), io.Discard, format, inputs, []dataset.Output{{Name: "Offer", Labels: []string{"a", "b", "c"}}},
					func(batch dataset.Batch) ([]dataset.Cells, error) { return batch.Columns[2:], nil })
				check(b, errors.Join(err, s.Close()))
			}
			b.ReportMetric(float64(b.N*len(units))/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
