// Package dataset reads tables, counts their levels and keeps their numbers.
//
// A [Table] is an immutable list of distinct rows with weights. [Load] reads one
// from a file and [New] builds one from coded columns. A count column, repeated
// rows and a resample are all just weights, so there is one way to count:
// [Table.Count] gives the non-empty cells of any set of columns and
// [Table.Entropy] their entropy, both over the rows that are complete on those
// columns. Time and memory follow the distinct rows, never the product of the levels.
//
// A column of numbers has bins for its levels; see [Scale]. Where there are numbers,
// sampling weights, units or logged probabilities, the table also carries the rows
// behind its counts, which [Table.Frame] returns and [FromFrame] takes.
//
// [Table.Select], [Table.Complete] and [Table.Where] narrow a table.
// [Table.Sample] and [Table.Split] resample it.
package dataset
