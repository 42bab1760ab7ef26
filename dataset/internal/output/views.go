package output

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// After a dictionary of string views, as Polars has for a categorical, Arrow 15's writer miscounts the
// buffers of the record. So such a dictionary is written as one of strings.

func isViewDictionary(t arrow.DataType) bool {
	dictionary, ok := t.(*arrow.DictionaryType)
	return ok && dictionary.ValueType.ID() == arrow.STRING_VIEW
}

// Copyable reports whether a column of an Arrow record can be written as it is.
func Copyable(t arrow.DataType) bool {
	nested, ok := t.(arrow.NestedType)
	return !ok || !slices.ContainsFunc(nested.Fields(), func(f arrow.Field) bool { return isViewDictionary(f.Type) || !Copyable(f.Type) })
}

func typeWithoutViews(t arrow.DataType) arrow.DataType {
	if !isViewDictionary(t) {
		return t
	}
	plain := *t.(*arrow.DictionaryType)
	plain.ValueType = arrow.BinaryTypes.String
	return &plain
}

func withoutViews(column arrow.Array) arrow.Array {
	if !isViewDictionary(column.DataType()) {
		return column
	}
	dictionary, texts := column.(*array.Dictionary), array.NewStringBuilder(memory.DefaultAllocator)
	views := dictionary.Dictionary().(*array.StringView)
	for i := range views.Len() {
		if views.IsNull(i) {
			texts.AppendNull()
		} else {
			texts.Append(views.Value(i))
		}
	}
	return array.NewDictionaryArray(typeWithoutViews(column.DataType()), dictionary.Indices(), texts.NewArray())
}
