package dataset_test

import (
	"fmt"
	"log"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/dopag/dopag/dataset"
)

func ExampleFromRecords() {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "Age", Type: arrow.PrimitiveTypes.Int64},
		{Name: "Renewed", Type: arrow.BinaryTypes.String, Nullable: true},
	}, nil))
	builder.Field(0).(*array.Int64Builder).AppendValues([]int64{23, 35, 41, 67}, nil)
	builder.Field(1).(*array.StringBuilder).AppendValues([]string{"no", "yes", "yes", ""}, []bool{true, true, true, false})

	table, notices, err := dataset.FromRecords([]arrow.Record{builder.NewRecord()}, dataset.Options{
		Bins: map[string]dataset.Bins{"Age": {Cuts: []float64{30, 50}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q %v\n", table.Labels(0), table.Count(0).N)
	fmt.Println(notices[0].Message)
	// Output:
	// ["below 30" "30 up to 50" "50 and above"] [1 2 1]
	// column "Renewed": missing in 1 of the rows; the graph uses the rest of those rows, and each answer says how many it lost
}
