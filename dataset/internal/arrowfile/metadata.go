package arrowfile

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/dopag/dopag/dataset/internal/cells"
)

// SchemaKey is where the metadata of a Parquet file keep what only Arrow's types can say, such as a duration's unit.
const SchemaKey = "ARROW:schema"

// DecodeSchema reads the value of [SchemaKey] as a source without rows. It returns nil if that is absent or damaged.
func DecodeSchema(value string) *Source {
	s, err := OpenStream(base64.NewDecoder(base64.StdEncoding, strings.NewReader(value)))
	if err != nil {
		return nil
	}
	return s
}

// EncodeSchema returns the value of [SchemaKey].
func EncodeSchema(schema *arrow.Schema) (string, error) {
	var stream bytes.Buffer
	err := ipc.NewWriter(&stream, ipc.WithSchema(schema)).Close()
	return base64.StdEncoding.EncodeToString(stream.Bytes()), err
}

// pandasKey holds JSON, which pandas's developer guide describes under "Storing pandas DataFrame objects in Apache Parquet format".
const pandasKey = "pandas"

// RangeIndex returns the named range by which pandas numbered the rows, or nil.
func RangeIndex(metadata arrow.Metadata) *cells.Index {
	var frame struct {
		Indexes []cells.Index `json:"index_columns"` // a stored index is a string, which does not decode
	}
	text, _ := metadata.GetValue(pandasKey)
	if json.Unmarshal([]byte(text), &frame) != nil || len(frame.Indexes) != 1 || frame.Indexes[0].Name == "" || frame.Indexes[0].Step == 0 {
		return nil
	}
	return &frame.Indexes[0]
}

// CopyMetadata returns the metadata for a copy of a table, which has any [RangeIndex] as a column and some columns replaced.
// It leaves out what other programs say of the columns, since they would not see the new ones.
func CopyMetadata(metadata arrow.Metadata, names, replaced []string) arrow.Metadata {
	kept := metadata.ToMap()
	for _, key := range []string{SchemaKey, "org.apache.spark.sql.parquet.row.metadata", "parquet.avro.schema", "avro.schema", "iceberg.schema"} {
		delete(kept, key)
	}
	var frame map[string]json.RawMessage
	var columns []map[string]json.RawMessage
	if json.Unmarshal([]byte(kept[pandasKey]), &frame) != nil || json.Unmarshal(frame["columns"], &columns) != nil {
		return arrow.MetadataFrom(kept)
	}
	columns = slices.DeleteFunc(columns, func(column map[string]json.RawMessage) bool {
		var name string
		return json.Unmarshal(column["field_name"], &name) == nil && slices.Contains(replaced, name)
	})
	if index := RangeIndex(metadata); index != nil && slices.Contains(names, index.Name) && !slices.ContainsFunc(columns, func(column map[string]json.RawMessage) bool {
		return bytes.Equal(column["field_name"], encode(index.Name))
	}) {
		frame["index_columns"] = encode([]string{index.Name})
		columns = append(columns, map[string]json.RawMessage{
			"name": encode(index.Name), "field_name": encode(index.Name), "pandas_type": encode("int64"), "numpy_type": encode("int64"), "metadata": nil,
		})
	}
	frame["columns"] = encode(columns)
	kept[pandasKey] = string(encode(frame))
	return arrow.MetadataFrom(kept)
}

// encode is for strings and for what was decoded from JSON, which cannot fail.
func encode[T any](value T) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}
