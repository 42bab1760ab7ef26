package parquetfile

import (
	"bytes"
	"io"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func TestAKeyNeedsNoValue(t *testing.T) {
	f := footer{Schema: []format.SchemaElement{{Name: "schema"}}, RowGroups: []rowGroup{}, Metadata: []keyValue{{Key: "flag"}}}
	encoded := must(thrift.Marshal(compact, &f))
	if thrift.Unmarshal(compact, encoded, new(format.FileMetaData)) == nil {
		t.Fatal("the footer has a value after all")
	}
	content := append(little.AppendUint32(append([]byte(magic), encoded...), uint32(len(encoded))), magic...)
	s, err := Open(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	if err != nil || s.Metadata().FindKey("flag") != 0 {
		t.Errorf("got %v", err)
	}
}
