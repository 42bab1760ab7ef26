package dataset

import (
	"maps"

	"github.com/apache/arrow/go/v15/arrow"
	"golang.org/x/text/encoding"

	"github.com/dopag/dopag/dataset/internal/arrowfile"
	"github.com/dopag/dopag/dataset/internal/delimited"
	"github.com/dopag/dopag/dataset/internal/output"
	"github.com/dopag/dopag/dataset/internal/parquetfile"
)

// An original is how a source stores its table, so that a copy can do the same.
type original struct {
	named    Format // by the file's extension, if that tells
	dialect  delimited.Dialect
	encoding encoding.Encoding // nil for UTF-8

	metadata arrow.Metadata
	// fields has, by name, the columns that a file of the same format can take as they are stored. Their types may be nil.
	fields            map[string]*arrow.Field
	parquet           *parquetfile.Source
	fixedDictionaries bool // every Arrow record has the same ones
}

func arrowOriginal(s *arrowfile.Source) original {
	o := original{metadata: s.Schema().Metadata(), fields: map[string]*arrow.Field{}}
	for i, field := range s.Schema().Fields() {
		if s.Intact(i) && output.Copyable(field.Type) {
			o.fields[Clean(field.Name)] = &field
		}
	}
	return o
}

func parquetOriginal(s *parquetfile.Source) original {
	o := original{metadata: s.Metadata(), fields: map[string]*arrow.Field{}, parquet: s}
	for _, field := range s.ArrowFields() {
		o.fields[Clean(field.Name)] = &field
	}
	return o
}

// add keeps what another file of the table has in common with o.
func (o *original) add(other original) {
	o.fixedDictionaries = false
	maps.DeleteFunc(o.fields, func(name string, field *arrow.Field) bool {
		same := other.fields[name]
		return same == nil || same.Name != field.Name || !arrow.TypeEqual(same.Type, field.Type) || o.parquet != nil && !o.parquet.SameColumn(other.parquet, field.Name)
	})
}

// field returns the column of that name if a file of the format can take it as it is stored, and otherwise nil.
func (o *original) field(name string, format Format) *arrow.Field {
	field := o.fields[name]
	switch {
	case field == nil, (format == Parquet) != (o.parquet != nil), format.family() != "Arrow" && format != Parquet:
		return nil
	case format == Arrow && field.Type.ID() == arrow.DICTIONARY && !o.fixedDictionaries:
		return nil // only a stream can replace a dictionary
	}
	return field
}

// dialectFor returns how to write text in a format. The delimiter changes only if the two files' names ask for that.
func (o *original) dialectFor(format Format) delimited.Dialect {
	d := o.dialect
	switch named := o.named.plain(); {
	case d.Delimiter != 0 && (named == format || named == "" && (d.Delimiter == '\t') == (format == TSV)):
		return d
	case format == TSV:
		d.Delimiter = '\t'
	default:
		d.Delimiter = ','
	}
	d.RowNames, d.SeparatorLine = false, false
	return d
}
