// Package coordinate has the two numbers that place a cell in a table, for data and factors alike.
package coordinate

// Var is a column's position in its table.
type Var int

// Level is a label's position among the labels of its column.
type Level uint16

// Missing stands for an absent value.
const Missing = 1<<16 - 1
